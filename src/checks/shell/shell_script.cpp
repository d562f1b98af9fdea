#include "checks/shell/shell_script.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kWordEnds = " \t\n;&|<>()";

/// A scanner for the POSIX shell's grammar and the common additions of bash.
class ShellScanner {
public:
    explicit ShellScanner(std::string_view text) : text_(text) {}

    ShellScript scan() && {
        scan_list('\0', Scope::Plain);
        script_.pipelines = pipes_.take();
        return std::move(script_);
    }

private:
    using Scope = PipelineFinder::Scope;
    using Operator = PipelineFinder::Operator;

    /// The state of one list of commands. Parentheses and substitutions start a new one.
    struct List {
        /// The character that ends the list, or zero for the whole text.
        char closer = '\0';
        ShellCommand command;
        /// The depth of the scopes outside the list.
        std::size_t depth = 0;
        /// The scope of the next `{` or `(`.
        Scope next_group = Scope::Plain;
    };

    struct HereDocument {
        std::string delimiter;
        bool strips_tabs = false;
    };

    [[nodiscard]] bool at_end() const { return at_ >= text_.size(); }
    [[nodiscard]] char peek() const { return at_end() ? '\0' : text_[at_]; }
    [[nodiscard]] std::string_view rest() const {
        return text_.substr(std::min(at_, text_.size()));
    }

    bool take(std::string_view token) {
        const bool is_next = rest().starts_with(token);
        at_ += is_next ? token.size() : 0;
        return is_next;
    }

    std::string_view take_until(char end) {
        const std::string_view taken = rest().substr(0, rest().find(end));
        at_ += taken.size();
        return taken;
    }

    void skip_blanks() {
        while (take(" ") || take("\t") || take("\\\n")) {
        }
        if (peek() == '#') {
            take_until('\n');
        }
    }

    void scan_list(char closer, Scope scope) {
        List list{.closer = closer, .depth = pipes_.depth()};
        const Scope of_substitutions = substitutions_;
        pipes_.open(scope);
        for (skip_blanks(); !at_end() && peek() != closer; skip_blanks()) {
            if (!scan_separator(list)) {
                pipes_.start_token(at_);
                scan_part(list);
                pipes_.end_token(std::min(at_, text_.size()));
            }
        }
        ++at_;
        end_command(list);
        pipes_.close_to(list.depth);
        substitutions_ = of_substitutions;
    }

    void end_command(List& list) {
        if (ShellCommand command = std::exchange(list.command, {}); !command.words.empty()) {
            script_.commands.push_back(std::move(command));
        }
    }

    void end_pipeline(List& list, Operator next = Operator::None) {
        end_command(list);
        pipes_.end_pipeline(next);
    }

    void start_function(List& list) {
        list.command.words = {"function"};
        end_pipeline(list);
        list.next_group = Scope::Function;
    }

    bool scan_separator(List& list) {
        const std::size_t here = at_;
        if (take(";;&") || take(";;") || take(";&")) {
            end_pipeline(list);
            skip_case_pattern();
        } else if (take_newline()) {
            if (pipes_.is_in_command()) {  // otherwise the line ended in an operator, and goes on
                end_pipeline(list);
            }
        } else if (take("&&") || take("||")) {
            end_pipeline(list, text_[here] == '&' ? Operator::And : Operator::Or);
        } else if (take(";") || take(")") || (!rest().starts_with("&>") && take("&"))) {
            end_pipeline(list);
        } else if (take("|&") || take("|")) {
            pipes_.pipe(here);
            end_command(list);
            list.command.reads_pipe = true;
        }
        return at_ != here;
    }

    /// The bodies of the line's here-documents follow its end.
    bool take_newline() {
        if (!take("\n")) {
            return false;
        }
        for (const auto& [delimiter, strips_tabs] : std::exchange(here_documents_, {})) {
            for (bool has_ended = false; !has_ended && !at_end(); ++at_) {
                while (strips_tabs && take("\t")) {
                }
                has_ended = take_until('\n') == delimiter;
            }
        }
        return true;
    }

    void scan_part(List& list) {
        const std::size_t start = at_;
        std::string_view after_name = rest();
        const bool is_assignment = list.command.words.empty() &&
                                   !consume_word(after_name, "_+").empty() &&
                                   after_name.starts_with('=');
        substitutions_ = is_assignment ? Scope::Plain : Scope::Argument;
        if (scan_redirection(list.closer)) {
            return;
        }
        if (rest().starts_with("((")) {
            skip_brackets('(', ')');
        } else if (take("(")) {
            skip_blanks();
            if (take(")")) {  // NAME()
                start_function(list);
            } else {
                scan_list(')', std::exchange(list.next_group, Scope::Plain));
            }
        } else {
            std::string word = scan_word(list.closer);
            const std::string_view spelling = text_.substr(start, at_ - start);
            if (spelling.ends_with('=') && peek() == '(') {
                skip_brackets('(', ')');  // an array
            }
            if (!is_assignment && !(list.command.words.empty() && scan_keyword(spelling, list))) {
                list.command.words.push_back(std::move(word));
            }
        }
    }

    /// Returns whether `word`, which stands where a command starts, is a keyword.
    bool scan_keyword(std::string_view word, List& list) {
        if (is_one_of(word, {"if", "for", "select", "while", "until", "case", "{"})) {
            script_.commands.push_back({.words = {std::string(word)}});
            const Scope scope = std::exchange(list.next_group, Scope::Plain);
            pipes_.open(word == "if" ? Scope::Condition : scope);
            if (word == "case") {
                skip_words_through("in");
                skip_case_pattern();
            } else if (word == "for" || word == "select") {
                skip_blanks();
                scan_word(list.closer);
            }
        } else if (is_one_of(word, {"fi", "done", "esac", "}"})) {
            pipes_.close_to(std::max(pipes_.depth() - 1, list.depth + 1));
        } else if (is_one_of(word, {"then", "elif", "else", "do"})) {
            pipes_.continue_as(word == "elif" ? Scope::Condition : Scope::Plain);
        } else if (word == "!") {
            pipes_.negate();
        } else if (word == "function") {
            skip_blanks();
            scan_word(list.closer);
            start_function(list);
        } else if (word == "[[") {
            skip_words_through("]]");
        } else {
            return false;
        }
        return true;
    }

    /// Operators on the way have no meaning, as `|` has none in a pattern.
    void skip_words_through(std::string_view last) {
        for (skip_blanks(); !at_end(); skip_blanks()) {
            const std::size_t start = at_;
            scan_word('\0');
            if (text_.substr(start, at_ - start) == last) {
                return;
            }
            at_ += at_ == start ? 1 : 0;
        }
    }

    void skip_case_pattern() {
        for (skip_blanks(); !at_end() && !take(")"); skip_blanks()) {
            const std::size_t start = at_;
            if (!take_newline() && scan_word('\0') == "esac") {
                at_ = start;
                return;
            }
            at_ += at_ == start ? 1 : 0;
        }
    }

    bool scan_redirection(char closer) {
        const std::size_t start = at_;
        while (is_digit(peek())) {
            ++at_;
        }
        if (take("<(") || take(">(")) {
            scan_list(')', substitutions_);
        } else if (!rest().starts_with("<<<") && take("<<")) {
            const bool strips_tabs = take("-");
            skip_blanks();
            here_documents_.push_back({.delimiter = scan_word(closer), .strips_tabs = strips_tabs});
        } else if (std::ranges::any_of(
                       std::array{"<<<", "&>>", "&>", ">>", ">|", ">&", "<&", "<>", "<", ">"},
                       [&](const char* token) { return take(token); })) {
            skip_blanks();
            scan_word(closer);
        } else {
            at_ = start;
        }
        return at_ != start;
    }

    std::string scan_word(char closer) {
        std::string word;
        while (!at_end() && peek() != closer && !contains(kWordEnds, peek())) {
            if (take("'")) {
                word += take_until('\'');
                ++at_;
            } else if (take("$'")) {
                for (; !at_end() && !take("'"); ++at_) {
                    take("\\");
                    word += peek();
                }
            } else if (take("\"")) {
                while (!at_end() && !take("\"")) {
                    scan_character(word);
                }
            } else {
                scan_character(word);
            }
        }
        return word;
    }

    /// Adds one character, or the spelling of one whole expansion, to `word`.
    void scan_character(std::string& word) {
        if (take("\\\n")) {
            return;
        }
        const bool is_escaped = take("\\");
        const std::size_t start = std::min(at_, text_.size());
        if (is_escaped || !scan_expansion()) {
            ++at_;
        }
        word += text_.substr(start, at_ - start);
    }

    bool scan_expansion() {
        const std::size_t start = at_;
        if (rest().starts_with("$((")) {
            skip_brackets('(', ')');
        } else if (rest().starts_with("${")) {
            skip_brackets('{', '}');
        } else if (take("$(")) {
            scan_list(')', substitutions_);
        } else if (take("`")) {
            scan_list('`', substitutions_);
        }
        return at_ != start;
    }

    /// Goes past the bracket that closes the next opening one.
    void skip_brackets(char open, char close) {
        take_until(open);
        for (int depth = 0; !at_end();) {
            const char c = text_[at_++];
            depth += (c == open ? 1 : 0) - (c == close ? 1 : 0);
            if (depth == 0) {
                return;
            }
            at_ += c == '\\' ? 1 : 0;
        }
    }

    std::string_view text_;
    std::size_t at_ = 0;
    PipelineFinder pipes_;
    /// The scope of the substitutions in the current word. Only an assignment keeps their status.
    Scope substitutions_ = Scope::Argument;
    std::vector<HereDocument> here_documents_;
    ShellScript script_;
};

}  // namespace

ShellScript ShellScript::parse(std::string_view text) {
    return ShellScanner(text).scan();
}

}  // namespace graft
