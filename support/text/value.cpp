#include "support/text/value.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/limits.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {

using Kind = YamlNode::Kind;

namespace {

std::string hint_for_missing_name(std::string_view name,
                                  const std::vector<std::string_view>& known) {
    const auto longer =
        filtered(known, [&](std::string_view each) { return cut_last(each, ".").after == name; });
    if (!longer.empty()) {
        return fmt::format("did you mean '{}'?", join(longer, "' or '"));
    }
    if (is_one_of(name,
                  {"commit", "short", "sha", "revision", "git.commit", "git.sha", "github.sha"})) {
        return "a commit comes from a git input: add 'inputs: {source: {git: {url: URL}}}', and write '${{ inputs.source.short }}'";
    }
    return known.empty() ? "declare parameters under 'params'" : suggest(name, known);
}

}  // namespace

FileLine Value::place() const {
    return {.file = origin_ == nullptr ? scope_->file : origin_->file, .line = line_};
}

std::string Value::where() const {
    const std::string& cell = scope_->cell;
    return fmt::format("{}:{}{}", place().file, line_,
                       cell.empty() ? "" : fmt::format(": cell '{}'", cell));
}

std::string_view Value::directory() const {
    return node_->origin ? std::string_view(node_->origin->directory) : std::string_view();
}

const std::string& Value::raw_text() const {
    if (is_map() || is_list()) {
        throw error("'{}' must be text, not a {}", key_, is_map() ? "map" : "list")
            .with_hint("quote text that has ': ' in it, or that starts with a bracket");
    }
    if (contains(node_->text, '\0')) {
        throw error("'{}' holds a NUL character", key_);
    }
    return node_->text;
}

std::string Value::expand(std::string_view text) const {
    const auto charged = [&](std::string_view part) {
        constexpr std::size_t kBudget = 256 * kMiB;
        in_context(scope_->file, [&] {
            require_size_within(scope_->expanded += part.size(), kBudget,
                                "its text, with variables and cells,");
        });
        return part;
    };
    charged(text);
    std::string result;
    for (Cut open = cut(text, "${{"); open.found; open = cut(text, "${{")) {
        if (consume_suffix(open.before, "$")) {
            result.append(open.before).append("${{");
            text = open.after;
            continue;
        }
        const Cut close = cut(open.after, "}}");
        if (!close.found) {
            throw error("{}", "'${{' is never closed")
                .with_hint("end it with '}}', or write '$${{' for the text itself");
        }
        result.append(open.before).append(charged(look_up(trim(close.before))));
        text = close.after;
    }
    return result.append(text);
}

std::string Value::look_up(std::string_view name) const {
    if (const auto found = scope_->names.find(name); found != scope_->names.end()) {
        scope_->used.insert(found->first);
        return found->second;
    }
    if (std::ranges::any_of(scope_->broken,
                            [&](const std::string& prefix) { return name.starts_with(prefix); })) {
        throw FollowsFromMistake(error("there is no '{}' to look up", name));
    }
    if (name == "date" || name == "time") {
        throw error("'{}' can be used under 'publish' only", name)
            .with_hint("anywhere else it would change the image's digest");
    }
    if (scope_->absent.contains(name)) {
        throw error("it has no '{}'", name).with_hint("give it one, or give the matrix 'defaults'");
    }
    const auto known =
        transformed<std::string_view>(scope_->names, &decltype(Scope::names)::value_type::first);
    throw error("there is no '{}' to look up", name).with_hint(hint_for_missing_name(name, known));
}

std::string Value::nonempty_text() const {
    std::string value = text();
    if (value.empty()) {
        throw error("'{}' is empty", key_)
            .with_hint(!contains(raw_text(), "params.") ? "give it a value"
                                                        : "give the parameter a value with --set");
    }
    return value;
}

std::string Value::shell_text() const {
    if (contains(replace_all(raw_text(), "$${{", ""), "${{")) {
        throw error(
            "a recipe's variable is not allowed in shell text, where its value could become code")
            .with_hint("pass it through 'env', or write '{}' as a list of arguments", key_);
    }
    return nonempty_text();
}

std::string Value::text_or(std::string_view fallback) const {
    const std::string value = text();
    return value.empty() ? std::string(fallback) : value;
}

std::size_t Value::choice(const std::vector<std::string_view>& names) const {
    const std::string name = text_or(names.front());
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw error("unknown {} '{}'", key_, name).with_hint(suggest(name, names));
    }
    return static_cast<std::size_t>(found - names.begin());
}

bool Value::flag() const {
    const std::string value = to_lower(text());
    if (value != "true" && value != "false") {
        throw error("'{}' must be true or false, not '{}'", key_, text());
    }
    return value == "true";
}

double Value::number() const {
    if (const auto value = parse_number(nonempty_text())) {
        return *value;
    }
    throw error("'{}' must be a number, not '{}'", key_, text());
}

bool Value::mentions(std::string_view text) const {
    return contains(node_->text, text) ||
           std::ranges::any_of(node_->children, [&](const YamlNode& child) {
               return Value(child, key_, *scope_).mentions(text);
           });
}

std::vector<Value> Value::items() const {
    if (!is_list()) {
        return node_->kind == Kind::Null ? std::vector<Value>() : std::vector{*this};
    }
    return transformed(node_->children,
                       [&](const YamlNode& item) { return Value(item, key_, *scope_); });
}

Strings Value::texts() const {
    return transformed(items(), &Value::nonempty_text);
}

Strings Value::words() const {
    Strings words;
    for (const Value& item : items()) {
        if (item.is_map()) {
            const std::string text = item.fields({"split"}).require("split").text();
            append(words, in_context(item.where(), [&] { return split_shell_words(text); }));
        } else {
            words.push_back(item.text());
        }
    }
    return words;
}

std::vector<Value> Value::entries() const {
    if (!is_map() && node_->kind != Kind::Null) {
        throw error("'{}' must be a map of keys and values", key_)
            .with_hint("write 'KEY: VALUE'; if it is a list, each item is such a map");
    }
    std::vector<Value> entries;
    for (std::size_t i = 0; i + 1 < node_->children.size(); i += 2) {
        const Value key(node_->children[i], "a key", *scope_);
        if (contains(entries, key.raw_text(), &Value::key)) {
            throw key.error("the key '{}' is repeated", key.raw_text())
                .with_hint("keep one of them");
        }
        entries.emplace_back(node_->children[i + 1], key.raw_text(), *scope_);
        entries.back().line_ = key.line_;  // the value may start on a later one
        entries.back().origin_ = key.origin_;
    }
    return entries;
}

Fields Value::fields(const std::vector<std::string_view>& keys) const {
    std::vector<Value> found = entries();
    for (const Value& entry : found) {
        if (!contains(keys, entry.key())) {
            throw entry.error("unknown key '{}' in '{}'", entry.key(), key_)
                .with_hint(suggest(entry.key(), keys));
        }
    }
    return {*this, std::move(found)};
}

Fields Value::any_fields() const {
    return {*this, entries()};
}

std::optional<Value> Fields::find(std::string_view key) const {
    return find_by(entries_, key, &Value::key);
}

Value Fields::require(std::string_view key) const {
    if (auto value = find(key)) {
        return *std::move(value);
    }
    throw map_.error("'{}' needs the key '{}'", map_.key(), key);
}

Value Fields::operator[](std::string_view key) const {
    static const YamlNode kNothing;
    Value absent(kNothing, std::string(key), *map_.scope_);
    absent.line_ = map_.line_;
    absent.origin_ = map_.origin_;
    return find(key).value_or(absent);
}

bool Fields::flag_or(std::string_view key, bool fallback) const {
    const auto value = find(key);
    return value ? value->flag() : fallback;
}

bool Fields::enabled() const {
    const auto condition = find("if");
    if (condition && condition->scope_->absent.contains(
                         trim(cut(cut(condition->raw_text(), "${{").after, "}}").before))) {
        return false;
    }
    const std::string value = condition ? to_lower(trim(condition->text())) : "true";
    return !is_one_of(value, {"", "false", "0", "no", "off"});
}

}  // namespace graft
