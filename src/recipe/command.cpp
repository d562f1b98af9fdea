
#include <algorithm>

#include "recipe/sections.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

void add_variable(EnvList& env, std::string_view name, std::string value, const Value& source) {
    if (name.empty() || name.find_first_of("= \t") != std::string_view::npos) {
        throw source.error("'{}' is not a variable's name", name);
    }
    env.emplace_back(name, std::move(value));
}

void add_assignment(EnvList& env, std::string_view line, const Value& source) {
    const Cut parts = cut(line, "=");
    if (parts.found) {
        add_variable(env, trim(parts.before), std::string(parts.after), source);
    } else if (!trim(line).empty()) {
        throw source.error("'{}' is not KEY=VALUE", line);
    }
}

}  // namespace

EnvList parse_env(const Value& value) {
    EnvList env;
    for (const Value& item : value.items()) {
        if (item.is_map()) {
            for (const Value& entry : item.entries()) {
                add_variable(env, entry.key(), entry.text(), entry);
            }
            continue;
        }
        for (const std::string_view line : split_lines(item.raw_text())) {
            // A look-up after "KEY=" stays one value, but a lone one may give many assignments.
            const std::string expanded = item.expand(line);
            const bool names_key = contains(line, '=');
            for (const auto assignment :
                 names_key ? std::vector<std::string_view>{expanded} : split_lines(expanded)) {
                add_assignment(env, assignment, item);
            }
        }
    }
    return env;
}

Strings parse_command(const Value& value, Strings shell) {
    if (!value.is_list()) {
        shell.push_back(value.shell_text());
        return shell;
    }
    return value.words();
}

Strings parse_secrets(const Value& list) {
    Strings names = list.texts();
    if (!std::ranges::all_of(names, [](const std::string& name) { return is_word(name, "_"); })) {
        // The entry is not quoted, since it may be the secret itself.
        throw list.error("'secrets' takes names of the host's variables")
            .with_hint("write a list such as [HF_TOKEN]");
    }
    return names;
}

}  // namespace graft
