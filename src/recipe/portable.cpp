#include "recipe/portable.hpp"

#include "support/http/url.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Leaves out what has its default value, so that adding a key to graft changes no digest.
Json without_defaults(const Json& settings) {
    Json kept = Json::object();
    for (const auto& [key, value] : settings.items()) {
        if (value != Json(value.type())) {  // an empty text or list, or false
            kept[key] = value;
        }
    }
    return kept;
}

Json settings_of(const WheelStep& step) {
    Json from = Json::array();
    for (const std::string& source : step.from) {
        from.push_back(portable_source(source));
    }
    return without_defaults({{"from", from},
                             {"match", step.match},
                             {"python", step.python},
                             {"owner", step.owner},
                             {"compile", step.compile}});
}

Json settings_of(const UninstallStep& step) {
    return without_defaults({{"projects", step.projects}, {"python", step.python}});
}

/// The keys that are left out here only stop a build, or show in the step's pin.
Json settings_of(const GitStep& step) {
    return without_defaults(
        {{"url", step.url},
         {"ref", step.ref},
         {"to", step.to.str()},
         {"owner", step.owner},
         {"submodules", step.submodules},
         {"history", kGitHistories.at(static_cast<std::size_t>(step.history))},
         {"lfs", step.accepts_lfs_pointers ? "pointers" : ""},
         {"keep", step.keep},
         {"built-from", step.accepts_stale ? step.built_from : std::vector<std::string>()},
         {"stale", step.accepts_stale}});
}

Json settings_of(const TreeSettings& tree, std::string_view suffix) {
    return without_defaults({{"from", portable_source(tree.from)},
                             {"to", tree.to.str() + std::string(suffix)},
                             {"owner", tree.owner},
                             {"exclude", tree.exclude}});
}

Json settings_of(const CopyStep& step) {
    return settings_of(step.tree, step.to_directory && !step.tree.to.is_root() ? "/" : "");
}

Json settings_of(const UnpackStep& step) {
    return settings_of(step.tree, "");
}

Json settings_of(const SymlinkStep& step) {
    return without_defaults(
        {{"path", step.path.str()}, {"target", step.target}, {"owner", step.owner}});
}

Json settings_of(const RemoveStep& step) {
    Json paths = Json::array();
    for (const ImagePath& path : step.paths) {
        paths.push_back(path.str());
    }
    return paths;
}

Json settings_of(const RunStep& step) {
    Json settings = without_defaults({{"secrets", step.secrets},
                                      {"user", step.user},
                                      {"workdir", step.workdir},
                                      {"offline", step.network == Network::None}});
    for (const std::string& argument : step.command) {
        settings["run"].push_back(without_secrets_in(argument));
    }
    for (const auto& [name, value] : step.env) {
        settings["env"].push_back(Json::object({{name, without_secrets_in(value)}}));
    }
    // What was left out may be a secret, and may as well be what tells two builds apart.
    const auto has_secret = [](const std::string& text) {
        return without_secrets_in(text) != text;
    };
    if (std::ranges::any_of(step.command, has_secret) ||
        std::ranges::any_of(step.env, has_secret, &EnvList::value_type::second)) {
        settings["env"].push_back(Json::object(
            {{"GRAFT_WITHHELD", Digest::of(compact_json({step.command, step.env})).hex()}}));
    }
    for (const auto& [id, file, variable, required, mode, owner] : step.secret_mounts) {
        settings["mounts"].push_back(
            {id, file.value_or(ImagePath()).str(), variable, required, mode, owner.uid, owner.gid});
    }
    return settings;
}

Json settings_of(const AddStep& step) {
    const CopyTarget& target = step.target;
    Json settings = {{"from", step.sources},
                     {"to", target.path.str()},
                     {"into", target.is_directory},
                     {"owner", target.owner}};
    set_if_given(settings, "stage", step.stage);
    set_if_given(settings, "mode", target.mode);
    return settings;
}

Json settings_of(const DirectoryStep& step) {
    return {{"path", step.path.str()}, {"owner", step.owner}};
}

Json settings_of(const ConfigEdit& edit) {
    Json settings = without_defaults({{"ports", edit.ports}, {"volumes", edit.volumes}});
    for (const auto& [name, value] : edit.env) {
        settings["env"].push_back(Json::object({{name, value}}));
    }
    for (const auto& [name, value] : edit.labels) {
        settings["labels"][name] = value.value_or("");
    }
    set_if_given(settings, "user", edit.user);
    set_if_given(settings, "workdir", edit.workdir);
    set_if_given(settings, "entrypoint", edit.entrypoint);
    set_if_given(settings, "cmd", edit.cmd);
    set_if_given(settings, "shell", edit.shell);
    set_if_given(settings, "stop-signal", edit.stop_signal);
    return settings;
}

void escape_look_ups(Json& value) {
    if (value.is_string()) {
        value = replace_all(value.get<std::string>(), "${{", "$${{");
    } else if (value.is_structured()) {
        std::ranges::for_each(value, escape_look_ups);
    }
}

}  // namespace

std::string portable_source(const std::string& from) {
    if (Url::is_http(from)) {
        return Url::parse(from).redacted();
    }
    return from.starts_with(kInputTreePrefix) ? from : std::string(kLocalSource);
}

std::optional<std::string> public_name(const std::optional<Location>& base) {
    if (!base || !std::holds_alternative<InRegistry>(base->place)) {
        return std::nullopt;
    }
    const Selector& selector = base->selector;
    return to_string(base->place) +
           Selector{.tag = selector.digest ? selector.tag : selector.tag_or_latest()}.suffix();
}

std::string portable_recipe(const std::string& base, const std::vector<Step>& steps) {
    Json recipe = {{"graft", 1}, {"base", base}, {"steps", Json::array()}};
    for (const Step& step : steps) {
        const Json settings =
            std::visit([](const auto& action) { return settings_of(action); }, step.action);
        recipe["steps"].push_back(std::holds_alternative<RunStep>(step.action)
                                      ? settings
                                      : Json::object({{step.kind, settings}}));
    }
    escape_look_ups(recipe);
    return compact_json(recipe);
}

}  // namespace graft
