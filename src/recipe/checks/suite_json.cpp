
#include <algorithm>
#include <array>

#include "recipe/checks/suite.hpp"
#include "support/http/url.hpp"
#include "support/json_fields.hpp"

namespace graft {
namespace {

constexpr std::array<std::string_view, 4> kMountKinds{"host", "copy", "git", "shipped"};

/// Spells a list of variables as an object.
template <typename List>
struct EnvObject {
    List* list;

    friend void to_json(Json& json, const EnvObject& field) {
        std::map<std::string, std::string> variables;
        for (const auto& [name, value] : *field.list) {
            // An object has each name once, and a later value may extend an earlier one.
            if (const auto [earlier, is_new] = variables.try_emplace(name, value); !is_new) {
                earlier->second =
                    extend_env({{name, earlier->second}}, {{name, value}}).front().second;
            }
        }
        json = variables;
    }
    friend void from_json(const Json& json, EnvObject& field) {
        const auto variables = json.get<std::map<std::string, std::string>>();
        field.list->assign(variables.begin(), variables.end());
    }
};

template <typename List>
EnvObject(List*) -> EnvObject<List>;

}  // namespace

void for_each_field(Is<CheckMount> auto& mount, const auto& visit) {
    visit("kind", Named(mount.kind, kMountKinds));
    visit("paths", mount.paths);
    visit("repository", mount.repository);
    visit("commit", mount.commit);
    visit("contents", mount.contents);
    visit("to", mount.to);
    visit("optional", mount.optional);
    visit("read_only", mount.read_only);
}

void for_each_field(Is<ContainerSettings> auto& settings, const auto& visit) {
    visit("options", settings.flags);
    visit("env", EnvObject{&settings.env});
    visit("secrets", settings.secrets);
    visit("mounts", settings.mounts);
    visit("directory", settings.directory);
}

void for_each_field(Is<MetricScale> auto& scale, const auto& visit) {
    visit("unit", scale.unit);
    visit("better", Named(scale.better, kDirections));
    visit.if_set("min", scale.min);
    visit.if_set("max", scale.max);
    visit.if_set("tolerance", scale.tolerance);
    visit.if_set("floor", scale.floor);
}

void for_each_field(Is<MetricRule> auto& rule, const auto& visit) {
    for_each_field(rule.scale, visit);
    visit("name", rule.name);
    visit("file", rule.file);
    visit("at", rule.at);
    visit("pattern", rule.pattern);
    visit("scale", rule.factor);
}

void for_each_field(Is<AuditSettings> auto& audit, const auto& visit) {
    visit("archs", audit.architectures);
    visit("allow", audit.allowed);
    visit("source", audit.script);
}

void for_each_field(Is<Check> auto& check, const auto& visit) {
    visit("name", check.name);
    visit("cell", check.cell);
    visit("fields", check.fields);
    visit("setup", check.setup);
    visit("run", check.run);
    visit("teardown", check.teardown);
    visit("env", EnvObject{&check.env});
    visit("secrets", check.secrets);
    visit("mounts", check.mounts);
    visit("workdir", check.workdir);
    visit("metrics", check.metrics);
    visit("junit", check.junit);
    visit("keep", check.keep);
    visit("gate", check.gate);
    visit("gpu", check.gpu);
    visit.if_set("gpus", check.gpus);
    visit("smoke", check.is_smoke);
    visit.if_set("audit", check.audit);
}

void for_each_field(Is<KnownBad> auto& entry, const auto& visit) {
    visit("check", entry.check);
    visit("arch", entry.architectures);
    visit("where", entry.where);
    visit("case", entry.test_case);
    visit("reason", entry.reason);
    visit("link", entry.link);
    visit("until", entry.until);
}

void for_each_field(Is<Suite> auto& suite, const auto& visit) {
    visit("container", suite.container);
    visit("cells", suite.checks);
    visit("known_bad", suite.known_bad);
    visit("require_gpus", suite.architectures);
}

// The JSON library finds these functions by their arguments' namespace.
// NOLINTBEGIN(misc-use-anonymous-namespace)

static void from_json(const Json& json, Day& day) {
    day = Day::parse(json.get<std::string>());
}

static void to_json(Json& json, const Day& day) {
    json = day.str();
}

static void from_json(const Json& json, CheckMount& mount) {
    read_fields(json, mount);
    if (mount.paths.empty()) {
        throw Error::bad_input("a mount has no path");
    }
}

static void to_json(Json& json, const CheckMount& mount) {
    write_fields(json, mount);
    json["repository"] = without_secrets(mount.repository);
}

static void from_json(const Json& json, CheckCommand& command) {
    const FieldReader read(json);
    read("command", command.arguments);
    read("env", EnvObject{&command.env});
    if (const Json& timeout = json.at("timeout"); !timeout.is_null()) {
        command.timeout.emplace(timeout.get<std::int64_t>());
    }
}

static void to_json(Json& json, const CheckCommand& command) {
    json = {{"command", command.arguments},
            {"env", EnvObject{&command.env}},
            {"timeout", command.timeout ? Json(command.timeout->count()) : Json()}};
}

// NOLINTEND(misc-use-anonymous-namespace)

void from_json(const Json& json, ContainerSettings& settings) {
    settings = {};
    read_fields(json, settings);
    apply_container_flags(settings.flags, settings.directory, settings.options);
}

void to_json(Json& json, const ContainerSettings& settings) {
    write_fields(json, settings);
}

GRAFT_JSON_BY_FIELDS(MetricScale)

void from_json(const Json& json, Check& check) {
    read_fields(json, check);
    if (const Json& profile = member(json, "profile"); !profile.is_null()) {
        const FieldReader read(profile);
        read("env", EnvObject{&check.profile_env});
        read("keep", check.profile_keep);
    }
    const auto is_empty = [](const CheckCommand& command) { return command.arguments.empty(); };
    if ((is_empty(check.run) && !check.is_smoke && !check.audit) ||
        std::ranges::any_of(check.setup, is_empty) ||
        std::ranges::any_of(check.teardown, is_empty)) {
        throw Error::bad_input("the check '{}' has an empty command", check.label());
    }
}

void to_json(Json& json, const Check& check) {
    write_fields(json, check);
    if (!check.profile_env.empty() || !check.profile_keep.empty()) {
        json["profile"] = {{"env", EnvObject{&check.profile_env}}, {"keep", check.profile_keep}};
    }
}

GRAFT_JSON_BY_FIELDS(KnownBad)

GRAFT_JSON_BY_FIELDS(Suite)

}  // namespace graft
