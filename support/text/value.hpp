#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/text/yaml.hpp"

namespace graft {

/// The file that values come from, and what `${{ }}` can name in this part of it.
struct Scope {
    std::string file;
    std::map<std::string, std::string, std::less<>> names;
    /// Inside a matrix: the cell's name, and the fields that only other cells have.
    std::string cell;
    std::set<std::string, std::less<>> absent;
    /// The names whose values were written in a file of another directory.
    std::set<std::string, std::less<>> from_elsewhere;
    /// Prefixes of the names that are missing only because their part of the file has a mistake.
    Strings broken;
    /// The names that have been looked up.
    mutable std::set<std::string> used;
    /// The size of all the text that has been read, over all cells.
    mutable std::size_t expanded = 0;
};

/// The error for a name in `Scope::broken`, which is not worth telling beside its cause.
class FollowsFromMistake final : public Error {
public:
    explicit FollowsFromMistake(Error error) : Error(std::move(error)) {}
};

class Fields;

/// A node of a recipe, read as one type or another. Every error names the file and the line.
class Value {
public:
    Value(const YamlNode& node, std::string key, const Scope& scope)
        : node_(&node),
          key_(std::move(key)),
          scope_(&scope),
          line_(node.line),
          origin_(node.origin.get()) {}

    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] const Scope& scope() const { return *scope_; }
    [[nodiscard]] FileLine place() const;
    [[nodiscard]] std::string where() const;
    /// This is `YamlOrigin::directory` for a node that was merged in, and else empty.
    [[nodiscard]] std::string_view directory() const;
    template <typename... Args>
    [[nodiscard]] Error error(fmt::format_string<Args...> problem, Args&&... args) const {
        return {ErrorKind::BadInput,
                where() + ": " + fmt::format(problem, std::forward<Args>(args)...),
                {},
                place()};
    }

    [[nodiscard]] bool is_map() const { return node_->kind == YamlNode::Kind::Map; }
    [[nodiscard]] bool is_list() const { return node_->kind == YamlNode::Kind::List; }

    /// Returns the text as typed, with no look-ups done.
    [[nodiscard]] const std::string& raw_text() const;
    /// Expands the look-ups in a part of this value's text. Their results are not expanded again.
    [[nodiscard]] std::string expand(std::string_view text) const;
    [[nodiscard]] std::string text() const { return expand(raw_text()); }
    [[nodiscard]] std::string nonempty_text() const;
    /// Refuses look-ups, whose values would become code.
    [[nodiscard]] std::string shell_text() const;
    [[nodiscard]] std::string text_or(std::string_view fallback) const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] double number() const;
    /// Whether `text` occurs in this node or below it, before any look-up.
    [[nodiscard]] bool mentions(std::string_view text) const;
    /// Returns the position of the text among `names`. Empty text selects the first.
    [[nodiscard]] std::size_t choice(const std::vector<std::string_view>& names) const;

    /// Gives the text to `parse`, adding the line to its errors.
    template <typename Parse>
    auto parsed(const Parse& parse) const {
        const std::string value = nonempty_text();
        return blamed([&] { return parse(value); });
    }

    /// Runs `work`, adding the line to its errors.
    template <typename Work>
    auto blamed(const Work& work) const {
        try {
            return work();
        } catch (Error& cause) {
            cause.add_context(where());
            cause.add_origin(place());
            throw;
        }
    }

    /// Returns a list's items. A null counts as an empty list, and any other node as a list of one.
    [[nodiscard]] std::vector<Value> items() const;
    /// The text of each item, none of which may be empty.
    [[nodiscard]] Strings texts() const;
    /// Like `texts`, but an item may be empty, and `{split: TEXT}` is split as a shell would.
    [[nodiscard]] Strings words() const;
    /// Returns a map's values, each with its key.
    [[nodiscard]] std::vector<Value> entries() const;
    /// Reads a map, and refuses any key that is not in `keys`.
    [[nodiscard]] Fields fields(const std::vector<std::string_view>& keys) const;

    /// Reads a map without checking its keys.
    [[nodiscard]] Fields any_fields() const;

private:
    friend class Fields;

    [[nodiscard]] std::string look_up(std::string_view name) const;

    const YamlNode* node_;
    std::string key_;
    const Scope* scope_;
    int line_;
    const YamlOrigin* origin_;
};

class Fields {
public:
    Fields(Value map, std::vector<Value> entries)
        : map_(std::move(map)), entries_(std::move(entries)) {}

    [[nodiscard]] const std::vector<Value>& all() const { return entries_; }
    [[nodiscard]] std::optional<Value> find(std::string_view key) const;
    [[nodiscard]] Value require(std::string_view key) const;
    /// An absent key reads as empty text, an empty list or an empty map.
    [[nodiscard]] Value operator[](std::string_view key) const;
    [[nodiscard]] bool flag_or(std::string_view key, bool fallback) const;
    /// False if there is an `if` that is empty or `false`.
    [[nodiscard]] bool enabled() const;

private:
    Value map_;
    std::vector<Value> entries_;
};

}  // namespace graft
