

#include "recipe/sections.hpp"
#include "support/json.hpp"
#include "support/shell_words.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Cut into words before look-up, so that a value can never become another option.
std::vector<std::string> option_words(const Value& options) {
    std::string text;
    std::string_view rest = options.raw_text();
    for (Cut open = cut(rest, "${{"); contains(open.after, "}}"); open = cut(rest, "${{")) {
        const Cut close = cut(open.after, "}}");
        text.append(open.before).append("${{").append(trim(close.before)).append("}}");
        rest = close.after;
    }
    auto words = in_context(options.where(), [&] { return split_shell_words(text.append(rest)); });
    for (std::string& word : words) {
        word = options.expand(word);
    }
    return words;
}

Fields container_fields(const Value& map) {
    return map.fields({"options", "env", "shell"}, {"secrets", "mounts"});
}

}  // namespace

std::vector<std::string> parse_shell(const Value& container) {
    const Value shell = container_fields(container)["shell"];
    if (!shell.is_list() && !shell.items().empty()) {
        throw shell.error("'shell' must be a list", "write one such as [/bin/bash, -ec]");
    }
    return shell.items().empty() ? std::vector<std::string>{"/bin/sh", "-ec"} : shell.texts();
}

ContainerSettings parse_container(const Value& map, const std::filesystem::path& directory) {
    const Fields fields = container_fields(map);
    ContainerSettings settings{.env = parse_env(fields["env"]),
                               .flags = option_words(fields["options"])};
    in_context(fields["options"].where(),
               [&] { apply_container_flags(settings.flags, directory, settings.options); });
    return settings;
}

void from_json(const Json& json, ContainerSettings& settings) {
    json.at("options").get_to(settings.flags);
    apply_container_flags(settings.flags, ".", settings.options);
    for (const auto& variable : json.at("env").get<std::map<std::string, std::string>>()) {
        settings.env.emplace_back(variable);
    }
}

void to_json(Json& json, const ContainerSettings& settings) {
    json = {{"options", settings.flags}, {"env", Json::object()}};
    for (const auto& [name, value] : settings.env) {
        json["env"][name] = value;
    }
}

}  // namespace graft
