#include "registry/image_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr std::string_view kWhat = "the image's config";

RunSettings settings_of(const Json& config) {
    RunSettings settings{.user = optional_member<std::string>(config, "User"),
                         .workdir = optional_member<std::string>(config, "WorkingDir"),
                         .entrypoint = optional_member<Strings>(config, "Entrypoint"),
                         .cmd = optional_member<Strings>(config, "Cmd"),
                         .labels = optional_member<Annotations>(config, "Labels"),
                         .stop_signal = optional_member<std::string>(config, "StopSignal"),
                         .shell = optional_member<Strings>(config, "Shell"),
                         .triggers = optional_member<Strings>(config, "OnBuild")};
    for (const std::string& assignment : optional_member<Strings>(config, "Env")) {
        const Cut parts = cut(assignment, "=");
        settings.env.emplace_back(parts.before, parts.after);
    }
    return settings;
}

void add_to_set(Json& config, const char* key, const Strings& members) {
    for (const std::string& name : members) {
        config[key][name] = Json::object();
    }
}

/// Some registries refuse an image whose history does not pair off with its layers.
Json history_matching(const Json& history, std::size_t layers) {
    auto paired = static_cast<std::size_t>(std::ranges::count_if(
        history, [](const Json& entry) { return !optional_member<bool>(entry, "empty_layer"); }));
    const bool usable = history.is_array() && paired <= layers;
    Json matching = usable ? history : Json::array();
    for (paired = usable ? paired : 0; paired < layers; ++paired) {
        matching.push_back({{"comment", "a layer of the base, which has no history for it"}});
    }
    return matching;
}

/// Removes the text up to the brace that closes one which is open, and returns it.
std::string_view consume_braced(std::string_view& text) {
    std::size_t size = 0;
    for (int depth = 1; size < text.size(); ++size) {
        depth += text[size] == '{' ? 1 : 0;
        if (text[size] == '}' && --depth == 0) {
            break;
        }
    }
    const std::string_view inside = take_front(text, size);
    consume_prefix(text, "}");
    return inside;
}

bool is_search_path(std::string_view name) {
    return name.ends_with("PATH") || name.ends_with("DIRS");
}

/// Expands $NAME, ${NAME}, ${NAME:-WORD} and ${NAME:+WORD}, with `earlier` as the value of NAME.
std::string extended(const std::string& name, std::string_view value, const std::string& earlier,
                     std::size_t depth = 0) {
    constexpr std::size_t kMaxDepth = 32;
    require_count_within(depth, kMaxDepth, "levels of nested variables");
    std::string result;
    for (Cut dollar = cut(value, "$"); dollar.found; dollar = cut(value, "$")) {
        result += dollar.before;
        value = dollar.after;
        std::string_view after = value;
        const bool is_default = consume_prefix(value, "{" + name + ":-");
        if (is_default || consume_prefix(value, "{" + name + ":+")) {
            const std::string_view word = consume_braced(value);
            result +=
                is_default == earlier.empty() ? extended(name, word, earlier, depth + 1) : earlier;
        } else if (consume_prefix(after, "{" + name + "}") || consume_word(after, "_") == name) {
            value = after;
            // An empty entry of a search path stands for the working directory.
            if (earlier.empty() && is_search_path(name) && !consume_prefix(value, ":") &&
                result.ends_with(':')) {
                result.pop_back();
            }
            result += earlier;
        } else {
            result += '$';
        }
    }
    return result.append(value);
}

/// An unset PATH is Docker's default.
std::string value_in(const EnvList& env, const std::string& name) {
    return find_variable(env, name).value_or(
        name == "PATH" ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" : "");
}

void require_no_other_variable(const std::string& name, std::string_view value) {
    for (std::string_view entry : split(is_search_path(name) ? value : "", ':')) {
        if (!consume_prefix(entry, "${") && !consume_prefix(entry, "$")) {
            continue;
        }
        // The dynamic loader expands these three.
        if (const std::string_view other = consume_word(entry, "_");
            !is_one_of(other, {name, "", "ORIGIN", "LIB", "PLATFORM"})) {
            throw Error::bad_input("{} has ${}, and only a variable's own name is expanded", name,
                                   other)
                .with_hint("write that directory out");
        }
    }
}

}  // namespace

std::optional<std::string> find_variable(const EnvList& env, std::string_view name) {
    const auto last =
        std::ranges::find(env.rbegin(), env.rend(), name, &EnvList::value_type::first);
    return last == env.rend() ? std::nullopt : std::optional(last->second);
}

EnvList overlay_env(EnvList env, const EnvList& changes) {
    for (const auto& change : changes) {
        const auto has_name = [&](const auto& variable) { return variable.first == change.first; };
        std::ranges::replace_if(env, has_name, change);
        if (std::ranges::none_of(env, has_name)) {
            env.push_back(change);
        }
    }
    return env;
}

EnvList extend_env(EnvList env, const EnvList& changes) {
    for (const auto& [name, value] : changes) {
        require_no_other_variable(name, value);
        env = overlay_env(env, {{name, extended(name, value, value_in(env, name))}});
    }
    return env;
}

void to_json(Json& json, const Healthcheck& check) {
    json = {{"Test", check.test}};
    for (const auto& [key, number] : {std::pair("Interval", check.interval.count()),
                                      std::pair("Timeout", check.timeout.count()),
                                      std::pair("StartPeriod", check.start_period.count()),
                                      std::pair("StartInterval", check.start_interval.count()),
                                      std::pair("Retries", check.retries)}) {
        if (number != 0) {
            json[key] = number;
        }
    }
}

std::string RunSettings::search_path() const {
    return value_in(env, "PATH");
}

ImageConfig ImageConfig::parse(std::string bytes) {
    ImageConfig config;
    decode_json(bytes, kWhat, ErrorKind::Damaged, [&](const Json& json) {
        config.platform_ = json.get<Platform>();
        config.created_ = optional_member<std::string>(json, "created");
        config.settings_ = settings_of(member(json, "config"));
        config.diff_ids_ = optional_member<std::vector<Digest>>(json.at("rootfs"), "diff_ids");
    });
    config.bytes_ = std::move(bytes);
    return config;
}

ImageConfig ImageConfig::empty(const Platform& platform) {
    Json json = platform;
    json["config"] = Json::object();
    json["rootfs"] = {{"type", "layers"}, {"diff_ids", Json::array()}};
    return parse(compact_json(json));
}

ImageConfig ImageConfig::edited(const ConfigEdit& edit) const {
    return decode_json(bytes_, kWhat, ErrorKind::Damaged, [&](Json json) {
        Json& config = json["config"];
        if (!edit.env.empty()) {
            config["Env"] = assignments_of(overlay_env(settings_.env, edit.env));
        }
        for (const auto& [name, value] : edit.labels) {
            if (value) {
                config["Labels"][name] = *value;
            } else if (settings_.labels.contains(name)) {
                config["Labels"].erase(name);
            }
        }
        set_if_given(config, "User", edit.user);
        set_if_given(config, "WorkingDir", edit.workdir);
        set_if_given(config, "Entrypoint", edit.entrypoint);
        if (edit.entrypoint) {
            config.erase("Cmd");  // as in a Dockerfile: it held arguments for the old entrypoint
        }
        set_if_given(config, "Cmd", edit.cmd);
        set_if_given(config, "Shell", edit.shell);
        set_if_given(config, "StopSignal", edit.stop_signal);
        set_if_given(config, "Healthcheck", edit.healthcheck);
        set_if_given(config, "OnBuild", edit.triggers);
        set_if_given(json, "author", edit.author);
        add_to_set(config, "ExposedPorts", edit.ports);
        add_to_set(config, "Volumes", edit.volumes);
        return parse(compact_json(json));
    });
}

ImageConfig ImageConfig::extended(const std::vector<HistoryEntry>& entries,
                                  const std::string& created) const {
    return decode_json(bytes_, kWhat, ErrorKind::Damaged, [&](Json json) {
        Json history = history_matching(member(json, "history"), diff_ids_.size());
        for (const HistoryEntry& entry : entries) {
            Json line = {{"created", created}, {"created_by", entry.created_by}};
            if (entry.diff_id) {
                json["rootfs"]["diff_ids"].push_back(*entry.diff_id);
            } else {
                line["empty_layer"] = true;
            }
            history.push_back(std::move(line));
        }
        json["history"] = std::move(history);
        json["created"] = created;
        return parse(compact_json(json));
    });
}

Strings ImageConfig::layer_history() const {
    return decode_json(bytes_, kWhat, ErrorKind::Damaged, [&](const Json& json) {
        Strings lines;
        for (const Json& entry : history_matching(member(json, "history"), diff_ids_.size())) {
            if (!optional_member<bool>(entry, "empty_layer")) {
                lines.push_back(optional_member<std::string>(entry, "created_by"));
            }
        }
        return lines;
    });
}

}  // namespace graft
