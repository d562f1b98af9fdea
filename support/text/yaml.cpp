#include "support/text/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Kind = YamlNode::Kind;

std::size_t weight_of(const YamlNode& node) {
    std::size_t weight = sizeof node + node.text.size();
    for (const YamlNode& child : node.children) {
        weight += weight_of(child);
    }
    return weight;
}

class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::string_view source) : source_(source) {}

    std::vector<YamlNode>& documents() { return open_.front().node.children; }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({.line = mark.line + 1, .text = null_spelling(mark)}, anchor, mark);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        if (!anchors_.contains(anchor)) {
            throw YAML::ParserException(mark, "an alias cannot be inside its own anchor");
        }
        add(charged(anchors_[anchor], mark), YAML::NullAnchor, mark);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        // YAML drops a leading `!` as a tag, which would turn `! grep x` into its opposite.
        const std::string_view spelled = text_at(mark);
        const bool anchored = spelled.starts_with('&');
        if ((anchored ? trim(cut(spelled, " ").after) : spelled).starts_with('!') &&
            !tag.starts_with("tag:yaml.org")) {
            throw YAML::ParserException(mark, "text that starts with '!' must be quoted");
        }
        add({.kind = Kind::Scalar, .line = mark.line + 1, .text = value}, anchor, mark);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Kind::List, anchor, mark);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Kind::Map, anchor, mark);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        YamlNode node;
        YAML::anchor_t anchor = YAML::NullAnchor;
        YAML::Mark mark;
    };

    void open(Kind kind, YAML::anchor_t anchor, const YAML::Mark& mark) {
        constexpr std::size_t kMaxDepth = 100;
        require_count_within(open_.size(), kMaxDepth, "levels of nested YAML");
        open_.push_back(
            {.node = {.kind = kind, .line = mark.line + 1}, .anchor = anchor, .mark = mark});
    }

    void close() {
        Open closed = std::move(open_.back());
        open_.pop_back();
        add(std::move(closed.node), closed.anchor, closed.mark);
    }

    void add(YamlNode node, YAML::anchor_t anchor, const YAML::Mark& mark) {
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = charged(node, mark);
        }
        constexpr std::size_t kMaxItems = 10'000;
        YamlNode& parent = open_.back().node;
        parent.children.push_back(std::move(node));
        require_count_within(parent.children.size() / (parent.kind == Kind::Map ? 2 : 1), kMaxItems,
                             "items in one list or map");
    }

    /// Aliases of aliases grow exponentially, so all copies draw on one budget.
    YamlNode charged(const YamlNode& node, const YAML::Mark& mark) {
        constexpr std::size_t kBudget = 32'000'000;
        copied_ += weight_of(node);
        if (copied_ > kBudget) {
            throw YAML::ParserException(mark, "its aliases expand to too much");
        }
        return node;
    }

    [[nodiscard]] std::string_view text_at(const YAML::Mark& mark) const {
        return source_.substr(std::min(static_cast<std::size_t>(mark.pos), source_.size()));
    }

    /// The parser drops the text of `null` and `~`, and marks an absent value with the next token.
    [[nodiscard]] std::string null_spelling(const YAML::Mark& mark) const {
        std::string_view rest = text_at(mark);
        const std::string_view word = consume_word(rest, "~-_.");
        const YamlNode& parent = open_.back().node;
        const bool is_key = parent.kind == Kind::Map && parent.children.size() % 2 == 0;
        const bool spelled =
            (word == "~" || to_lower(word) == "null") && (is_key || !rest.starts_with(':'));
        return std::string(spelled ? word : "");
    }

    std::string_view source_;
    std::vector<Open> open_{1};
    std::map<YAML::anchor_t, YamlNode> anchors_;
    std::size_t copied_ = 0;
};

std::string hint_for(std::string_view source, int line_index) {
    const auto lines = split_lines(source);
    const auto index = static_cast<std::size_t>(line_index);
    const std::string_view line = index < lines.size() ? lines[index] : "";
    if (line.starts_with('\t')) {
        return "indent with spaces, not tabs";
    }
    if (contains(line, "${{")) {
        return R"(inside { } or [ ], quote text that has a variable: "${{ params.name }}")";
    }
    return "correct the YAML on that line";
}

}  // namespace

YamlNode parse_yaml(std::string_view source, const std::string& file) {
    require_size_within(source.size(), 2 * kMiB, file);
    TreeBuilder builder(source);
    try {
        std::istringstream stream{std::string(source)};
        YAML::Parser parser(stream);
        const auto parse_next = [&] { return parser.HandleNextDocument(builder); };
        // The loop is bounded, because a stray bracket yields empty documents for ever.
        for (int count = 0; count < 3 && in_context(file, parse_next); ++count) {
        }
    } catch (const YAML::Exception& error) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("{}:{}: {}", file, error.mark.line + 1, error.msg),
                    hint_for(source, error.mark.line),
                    {.file = std::string(file), .line = error.mark.line + 1});
    }
    std::vector<YamlNode>& documents = builder.documents();
    if (documents.size() == 2 && documents.back().kind == Kind::Null) {
        documents.pop_back();  // a closing "---"
    }
    if (documents.size() > 1) {
        throw Error::bad_input("{}:{}: there is more after the end of the document", file,
                               documents[1].line)
            .with_hint("a file holds one YAML document");
    }
    return documents.empty() ? YamlNode{} : std::move(documents.front());
}

}  // namespace graft
