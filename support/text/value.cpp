#include "support/text/value.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/limits.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {

using Kind = YamlNode::Kind;

std::string Value::where() const {
    const std::string& cell = scope_->cell;
    return fmt::format("{}:{}{}", scope_->file, line_,
                       cell.empty() ? "" : fmt::format(": cell '{}'", cell));
}

Error Value::error(std::string_view problem, std::string hint) const {
    return {ErrorKind::BadInput,
            fmt::format("{}: {}", where(), problem),
            std::move(hint),
            {.file = scope_->file, .line = line_}};
}

const std::string& Value::raw_text() const {
    if (is_map() || is_list()) {
        throw error(fmt::format("'{}' must be text, not a {}", key_, is_map() ? "map" : "list"),
                    "quote text that has ': ' in it, or that starts with a bracket");
    }
    if (contains(node_->text, '\0')) {
        throw error(fmt::format("'{}' holds a NUL character", key_));
    }
    return node_->text;
}

std::string Value::expand(std::string_view text) const {
    const auto charged = [&](std::string_view part) {
        constexpr std::size_t kBudget = 256 * kMiB;
        in_context(scope_->file, [&] {
            require_size_within(scope_->expanded += part.size(), kBudget,
                                "its text, with look-ups and cells,");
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
            throw error("'${{' is never closed",
                        "end it with '}}', or write '$${{' for the text itself");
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
    if (name == "date" || name == "time") {
        throw error(fmt::format("'{}' can be used under 'publish' only", name),
                    "anywhere else it would change the image's digest");
    }
    if (scope_->absent.contains(name)) {
        throw error(fmt::format("it has no '{}'", name),
                    "give it one, or give the matrix 'defaults'");
    }
    std::vector<std::string_view> known;
    known.reserve(scope_->names.size());
    for (const auto& [known_name, value] : scope_->names) {
        known.emplace_back(known_name);
    }
    throw error(fmt::format("there is no '{}' to look up", name),
                known.empty() ? "declare parameters under 'params'" : suggest(name, known));
}

std::string Value::nonempty_text() const {
    std::string value = text();
    if (value.empty()) {
        throw error(fmt::format("'{}' is empty", key_),
                    !contains(raw_text(), "params.") ? "give it a value"
                                                     : "give the parameter a value with --set");
    }
    return value;
}

std::string Value::shell_text() const {
    if (contains(replace_all(raw_text(), "$${{", ""), "${{")) {
        throw error(
            "a look-up is not allowed in shell text, where its value could become code",
            fmt::format("pass it through 'env', or write '{}' as a list of arguments", key_));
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
        throw error(fmt::format("unknown {} '{}'", key_, name), suggest(name, names));
    }
    return static_cast<std::size_t>(found - names.begin());
}

bool Value::flag() const {
    const std::string value = to_lower(text());
    if (value != "true" && value != "false") {
        throw error(fmt::format("'{}' must be true or false, not '{}'", key_, text()));
    }
    return value == "true";
}

double Value::number() const {
    if (const auto value = parse_number(nonempty_text())) {
        return *value;
    }
    throw error(fmt::format("'{}' must be a number, not '{}'", key_, text()));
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
    std::vector<Value> items;
    items.reserve(node_->children.size());
    for (const YamlNode& item : node_->children) {
        items.emplace_back(item, key_, *scope_);
    }
    return items;
}

std::vector<std::string> Value::texts() const {
    std::vector<std::string> texts;
    for (const Value& item : items()) {
        texts.push_back(item.nonempty_text());
    }
    return texts;
}

std::vector<std::string> Value::words() const {
    std::vector<std::string> words;
    for (const Value& item : items()) {
        if (item.is_map()) {
            const std::string text = item.fields({"split"}).require("split").text();
            std::ranges::move(in_context(item.where(), [&] { return split_shell_words(text); }),
                              std::back_inserter(words));
        } else {
            words.push_back(item.text());
        }
    }
    return words;
}

std::vector<Value> Value::entries() const {
    if (!is_map() && node_->kind != Kind::Null) {
        throw error(fmt::format("'{}' must be a map of keys and values", key_),
                    "write 'KEY: VALUE'; if it is a list, each item is such a map");
    }
    std::vector<Value> entries;
    for (std::size_t i = 0; i + 1 < node_->children.size(); i += 2) {
        const Value key(node_->children[i], "a key", *scope_);
        if (std::ranges::count(entries, key.raw_text(), &Value::key) > 0) {
            throw key.error(fmt::format("the key '{}' is repeated", key.raw_text()),
                            "keep one of them");
        }
        entries.emplace_back(node_->children[i + 1], key.raw_text(), *scope_);
        entries.back().line_ = key.line_;  // the value may start on a later one
    }
    return entries;
}

Fields Value::fields(const std::vector<std::string_view>& keys) const {
    std::vector<Value> found = entries();
    for (const Value& entry : found) {
        if (std::ranges::count(keys, entry.key()) == 0) {
            throw entry.error(fmt::format("unknown key '{}' in '{}'", entry.key(), key_),
                              suggest(entry.key(), keys));
        }
    }
    return {*this, std::move(found)};
}

Fields Value::any_fields() const {
    return {*this, entries()};
}

std::optional<Value> Fields::find(std::string_view key) const {
    const auto found = std::ranges::find(entries_, key, &Value::key);
    return found == entries_.end() ? std::nullopt : std::optional(*found);
}

Value Fields::require(std::string_view key) const {
    if (auto value = find(key)) {
        return *std::move(value);
    }
    throw map_.error(fmt::format("'{}' needs the key '{}'", map_.key(), key));
}

Value Fields::operator[](std::string_view key) const {
    static const YamlNode kNothing;
    Value absent(kNothing, std::string(key), *map_.scope_);
    absent.line_ = map_.line_;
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
