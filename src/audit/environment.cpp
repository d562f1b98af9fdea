#include "audit/environment.hpp"

#include "dockerfile/words.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {

EnvList with_variables_of_script(EnvList env, const ImagePath& script, const Inventory& image) {
    const auto file = image.open(script);
    const std::string text = file ? file->first(kMiB) : "";
    std::size_t spent = 0;
    const VariableLookUp look_up = [&](const std::string& name) {
        auto value = find_variable(env, name);
        require_size_within(spent += value.value_or("").size(), 4 * kMiB,
                            "what its variables expand to");
        return value;
    };
    for (std::string_view line : split_lines(text)) {
        line = trim(line);
        consume_prefix(line, "export ");
        line = trim(line);
        const Cut parts = cut(consume_quoted_word(line, '\\'), "=");
        if (parts.found && is_word(parts.before, "_") && !contains(parts.after, "$(") &&
            !contains(parts.after, '`')) {
            try {
                const std::string value = expand_word(parts.after, '\\', look_up);
                env = overlay_env(std::move(env), {{std::string(parts.before), value}});
            } catch (const Error&) {
                // Ignored: a shell knows more forms, and such a line is not one of the plain ones.
            }
        }
    }
    return env;
}

}  // namespace graft
