#include "support/template/syntax.hpp"

#include <array>

#include "support/limits.hpp"
#include "support/template/functions.hpp"
#include "support/text/strings.hpp"

namespace graft::templates {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::array kKeywords{std::pair("if", Node::Kind::If), std::pair("with", Node::Kind::With),
                               std::pair("range", Node::Kind::Range),
                               std::pair("break", Node::Kind::Break),
                               std::pair("continue", Node::Kind::Continue)};

class TemplateParser {
public:
    explicit TemplateParser(std::string_view text) : rest_(text) {}

    std::vector<Node> parse_all() {
        std::vector<Node> nodes;
        if (const std::string_view end = parse_nodes(nodes, 0); !end.empty()) {
            throw Error::bad_input("'{}' has no 'if', 'with' or 'range' before it", end);
        }
        return nodes;
    }

private:
    /// Stops after an `else` or an `end`, and returns that word.
    std::string_view parse_nodes(std::vector<Node>& nodes, std::size_t depth) {
        while (!rest_.empty()) {
            std::string_view text = take_front(rest_, rest_.find("{{"));
            const bool has_action = consume_prefix(rest_, "{{");
            if (consume_prefix(rest_, "- ")) {
                text = text.substr(0, text.find_last_not_of(kSpace) + 1);
            }
            nodes.push_back({.text = std::string(text)});
            if (!has_action) {
                break;
            }
            for (const std::string_view word : {"else", "end"}) {
                if (take_keyword(word)) {
                    return word;
                }
            }
            if (take("/*")) {
                rest_ = cut(rest_, "*/").after;
                close_action();
            } else {
                nodes.push_back(parse_action(depth + 1));
            }
        }
        return {};
    }

    Node parse_action(std::size_t depth) {
        Node node{.kind = Node::Kind::Print};
        for (const auto& [word, kind] : kKeywords) {
            node.kind = node.kind == Node::Kind::Print && take_keyword(word) ? kind : node.kind;
        }
        if (node.kind == Node::Kind::Break || node.kind == Node::Kind::Continue) {
            if (open_loops_ == 0) {
                throw Error::bad_input("'break' and 'continue' need a 'range' around them");
            }
            close_action();
            return node;
        }
        node.pipeline = parse_pipeline(depth);
        close_action();
        if (node.kind == Node::Kind::Print) {
            return node;
        }
        const int outer_loops =
            std::exchange(open_loops_, open_loops_ + (node.kind == Node::Kind::Range ? 1 : 0));
        std::string_view end = parse_nodes(node.body, depth);
        open_loops_ = outer_loops;
        if (end == "else") {
            if (!is_at_close()) {  // as in `else if`, which shares the one `end`
                node.otherwise.push_back(parse_action(depth + 1));
                return node;
            }
            close_action();
            end = parse_nodes(node.otherwise, depth);
        }
        if (end != "end") {
            throw Error::bad_input("an 'end' is missing");
        }
        close_action();
        return node;
    }

    Pipeline parse_pipeline(std::size_t depth) {
        constexpr std::size_t kDeepest = 50;
        require_count_within(depth, kDeepest, "levels of nesting");
        Pipeline pipeline = take_variables();
        for (bool goes_on = true; goes_on; goes_on = take("|")) {
            Call& call = pipeline.calls.emplace_back(Call{parse_term(depth)});
            while (!is_at_close() && !rest_.starts_with('|') && !rest_.starts_with(')')) {
                call.push_back(parse_term(depth));
            }
        }
        return pipeline;
    }

    /// Starts a pipeline, with the variables that get its value.
    Pipeline take_variables() {
        const std::string_view start = rest_;
        Strings names;
        while ((names.empty() || take(",")) && take("$")) {
            names.push_back("$" + std::string(consume_word(rest_, "_")));
        }
        const bool assigns = !names.empty() && take("=");
        if (names.empty() || (!assigns && !take(":="))) {
            rest_ = start;
            return {};
        }
        return {.variables = names, .assigns = assigns};
    }

    Term parse_term(std::size_t depth) {
        Term term{.kind = Term::Kind::Variable, .name = "."};
        if (take("(")) {
            term = {.kind = Term::Kind::Nested, .nested = {parse_pipeline(depth + 1)}};
            expect(")");
        } else if (take("$")) {
            term.name = "$" + std::string(consume_word(rest_, "_"));
        } else if (!rest_.starts_with('.')) {
            return parse_literal_or_function();
        }
        while (consume_prefix(rest_, ".")) {
            if (const std::string_view field = consume_word(rest_, "_"); !field.empty()) {
                term.fields.emplace_back(field);
            }
        }
        return term;
    }

    Term parse_literal_or_function() {
        if (consume_prefix(rest_, "`")) {
            const std::string_view text = take_front(rest_, rest_.find('`'));
            expect("`");
            return {.literal = text};
        }
        std::size_t end = 1;
        while (rest_.starts_with('"') && end < rest_.size() && rest_[end] != '"') {
            end += rest_[end] == '\\' ? 2U : 1U;
        }
        const std::string_view word =
            rest_.starts_with('"') ? take_front(rest_, end + 1) : consume_word(rest_, "_-.");
        if (word == "nil") {
            return {};
        }
        if (const Json literal = Json::parse(word, nullptr, false); !literal.is_discarded()) {
            return {.literal = literal};
        }
        if (word.empty() || !is_letter(word.front())) {
            throw word.empty() && rest_.empty()
                ? Error::bad_input("a }}}} is missing at its end")
                : Error::bad_input("a value or a }}}} is missing before '{}{}'", word, rest_);
        }
        require_function(word);
        return {.kind = Term::Kind::Function, .name = std::string(word)};
    }

    void skip_space() { take_front(rest_, rest_.find_first_not_of(kSpace)); }

    bool take(std::string_view token) {
        skip_space();
        return consume_prefix(rest_, token);
    }

    bool take_keyword(std::string_view word) {
        skip_space();
        std::string_view ahead = rest_;
        return consume_word(ahead, "_") == word && take(word);
    }

    void expect(std::string_view token) {
        if (!take(token)) {
            throw Error::bad_input("a {} is missing", token);
        }
    }

    bool is_at_close() {
        skip_space();
        return rest_.starts_with("}}") || rest_.starts_with("-}}");
    }

    void close_action() {
        if (take("-}}")) {
            skip_space();
        } else {
            expect("}}");
        }
    }

    std::string_view rest_;
    int open_loops_ = 0;
};

}  // namespace

std::vector<Node> parse_template(std::string_view text) {
    return TemplateParser(text).parse_all();
}

}  // namespace graft::templates
