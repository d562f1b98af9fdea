#include "support/text/option_list.hpp"

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

OptionList::OptionList(std::string_view text, char separator) {
    Strings items(1);
    bool is_quoted = false;
    for (const char c : text) {
        if (c == '"' && (is_quoted || items.back().empty())) {
            is_quoted = !is_quoted;
        } else if (c == separator && !is_quoted) {
            items.emplace_back();
        } else {
            items.back() += c;
        }
    }
    if (is_quoted) {
        throw Error::bad_input("a \" is missing in: {}", text);
    }
    std::erase(items, "");
    for (const std::string& item : items) {
        const Cut parts = cut(item, "=");
        options_.push_back(
            {.key = to_lower(trim(parts.before)),
             .value = parts.found ? std::optional<std::string>(parts.after) : std::nullopt});
    }
}

void OptionList::change_values(const std::function<std::string(const std::string&)>& change) {
    for (Option& option : options_) {
        if (option.value) {
            option.value = change(*option.value);
        }
    }
}

std::optional<OptionList::Option> OptionList::remove(Keys keys) {
    asked_.emplace_back(*keys.begin());
    const auto is_wanted = [&](const Option& option) { return is_one_of(option.key, keys); };
    const std::vector<Option> wanted = filtered(options_, is_wanted);
    std::erase_if(options_, is_wanted);
    return wanted.empty() ? std::nullopt : std::optional(wanted.back());
}

std::optional<std::string> OptionList::take(Keys keys) {
    const auto option = remove(keys);
    if (option && !option->value) {
        throw Error::bad_input("'{0}' needs a value, as in {0}=VALUE", option->key);
    }
    return option ? option->value : std::nullopt;
}

std::optional<bool> OptionList::take_switch(Keys keys) {
    const auto option = remove(keys);
    if (!option) {
        return std::nullopt;
    }
    return in_context(option->key, [&] { return parse_boolean(option->value.value_or("true")); });
}

void OptionList::require_all_taken() const {
    if (!options_.empty()) {
        const std::string& key = options_.front().key;
        throw Error::bad_input("graft cannot honour the option '{}' here", key)
            .with_hint(suggest(key, {asked_.begin(), asked_.end()}));
    }
}

bool parse_boolean(std::string_view text) {
    const std::string lower = to_lower(text);
    if (!is_one_of(lower, {"true", "t", "1", "false", "f", "0"})) {
        throw Error::bad_input("'{}' is neither true nor false", text);
    }
    return is_one_of(lower, {"true", "t", "1"});
}

}  // namespace graft
