#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "recipe/checks/suite.hpp"
#include "support/http/url.hpp"
#include "support/json_fields.hpp"

namespace graft {
namespace {

using Strings = std::vector<std::string>;

constexpr std::array<std::string_view, 4> kMountKinds{"host", "copy", "git", "shipped"};

Json encode(const EnvList& env) {
    Json json = Json::object();
    for (const auto& [name, value] : env) {
        // An object has each name once, and a later value may extend an earlier one.
        const std::string whole =
            json.contains(name)
                ? extend_env({{name, json[name].get<std::string>()}}, {{name, value}})
                      .front()
                      .second
                : value;
        json[name] = whole;
    }
    return json;
}

EnvList env_in(const Json& json) {
    const auto variables = json.at("env").get<std::map<std::string, std::string>>();
    return {variables.begin(), variables.end()};
}

// Each calls `visit(key, field)` for the fields that are stored as they are.

template <typename Mount, typename Visit>
void mount_fields(Mount& mount, const Visit& visit) {
    visit("paths", mount.paths);
    visit("repository", mount.repository);
    visit("commit", mount.commit);
    visit("contents", mount.contents);
    visit("optional", mount.optional);
    visit("read_only", mount.read_only);
}

template <typename Rule, typename Visit>
void metric_fields(Rule& rule, const Visit& visit) {
    visit("name", rule.name);
    visit("file", rule.file);
    visit("at", rule.at);
    visit("pattern", rule.pattern);
    visit("scale", rule.factor);
}

template <typename Cell, typename Visit>
void check_fields(Cell& check, const Visit& visit) {
    visit("name", check.name);
    visit("cell", check.cell);
    visit("fields", check.fields);
    visit("setup", check.setup);
    visit("run", check.run);
    visit("teardown", check.teardown);
    visit("secrets", check.secrets);
    visit("mounts", check.mounts);
    visit("workdir", check.workdir);
    visit("metrics", check.metrics);
    visit("junit", check.junit);
    visit("keep", check.keep);
    visit("gate", check.gate);
    visit("gpu", check.gpu);
    visit("smoke", check.is_smoke);
}

template <typename Entry, typename Visit>
void known_bad_fields(Entry& entry, const Visit& visit) {
    visit("check", entry.check);
    visit("arch", entry.architectures);
    visit("where", entry.where);
    visit("case", entry.test_case);
    visit("reason", entry.reason);
    visit("link", entry.link);
    visit("until", entry.until);
}

template <typename Whole, typename Visit>
void suite_fields(Whole& suite, const Visit& visit) {
    visit("container", suite.container);
    visit("cells", suite.checks);
    visit("known_bad", suite.known_bad);
    visit("require_gpus", suite.architectures);
}

}  // namespace

// The JSON library finds these by their arguments' namespace.
// NOLINTBEGIN(misc-use-anonymous-namespace)

static void from_json(const Json& json, CheckMount& mount) {
    mount_fields(mount, FieldReader(json));
    const auto* kind = std::ranges::find(kMountKinds, json.at("kind").get<std::string>());
    if (kind == kMountKinds.end() || mount.paths.empty()) {
        throw Error(ErrorKind::BadInput, "a mount has an unknown kind, or no path");
    }
    mount.kind = static_cast<CheckMount::Kind>(kind - kMountKinds.begin());
    mount.to = ImagePath::parse(json.at("to").get<std::string>());
}

static void to_json(Json& json, const CheckMount& mount) {
    mount_fields(mount, FieldWriter(json));
    json.update({{"kind", kMountKinds.at(static_cast<std::size_t>(mount.kind))},
                 {"repository", without_secrets(mount.repository)},
                 {"to", mount.to.str()}});
}

static void from_json(const Json& json, CheckCommand& command) {
    command = {.arguments = json.at("command").get<Strings>(), .env = env_in(json)};
    if (const auto seconds = member_if_given<std::int64_t>(json, "timeout")) {
        command.timeout.emplace(*seconds);
    }
}

static void to_json(Json& json, const CheckCommand& command) {
    json = {{"command", command.arguments},
            {"env", encode(command.env)},
            {"timeout", command.timeout ? Json(command.timeout->count()) : Json()}};
}

static void from_json(const Json& json, MetricRule& rule) {
    json.get_to(rule.scale);
    metric_fields(rule, FieldReader(json));
}

static void to_json(Json& json, const MetricRule& rule) {
    json = rule.scale;
    metric_fields(rule, FieldWriter(json));
}

// NOLINTEND(misc-use-anonymous-namespace)

void from_json(const Json& json, ContainerSettings& settings) {
    settings = {.env = env_in(json),
                .secrets = optional_member<Strings>(json, "secrets"),
                .mounts = optional_member<std::vector<CheckMount>>(json, "mounts"),
                .flags = json.at("options").get<Strings>(),
                .directory = json.value("directory", ".")};
    apply_container_flags(settings.flags, settings.directory, settings.options);
}

void to_json(Json& json, const ContainerSettings& settings) {
    json = {{"options", settings.flags},
            {"env", encode(settings.env)},
            {"secrets", settings.secrets},
            {"mounts", settings.mounts},
            {"directory", settings.directory}};
}

void from_json(const Json& json, MetricScale& scale) {
    scale = {.unit = optional_member<std::string>(json, "unit"),
             .min = member_if_given<double>(json, "min"),
             .max = member_if_given<double>(json, "max"),
             .tolerance = member_if_given<double>(json, "tolerance"),
             .floor = member_if_given<double>(json, "floor")};
    scale.better = infer_direction(scale.unit, scale.min.has_value(), scale.max.has_value());
    for (const Direction stated : {Direction::Higher, Direction::Lower, Direction::Unknown}) {
        if (optional_member<std::string>(json, "better") == to_string(stated)) {
            scale.better = stated;
        }
    }
}

void to_json(Json& json, const MetricScale& scale) {
    json = {{"unit", scale.unit}, {"better", to_string(scale.better)}};
    set_if_given(json, "min", scale.min);
    set_if_given(json, "max", scale.max);
    set_if_given(json, "tolerance", scale.tolerance);
    set_if_given(json, "floor", scale.floor);
}

void from_json(const Json& json, Check& check) {
    check_fields(check, FieldReader(json));
    if (const Json& profile = member(json, "profile"); !profile.is_null()) {
        check.profile_env = env_in(profile);
        profile.at("keep").get_to(check.profile_keep);
    }
    const auto is_empty = [](const CheckCommand& command) { return command.arguments.empty(); };
    if ((is_empty(check.run) && !check.is_smoke) || std::ranges::any_of(check.setup, is_empty) ||
        std::ranges::any_of(check.teardown, is_empty)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("the check '{}' has an empty command", check.label()));
    }
    check.env = env_in(json);
}

void to_json(Json& json, const Check& check) {
    check_fields(check, FieldWriter(json));
    json["env"] = encode(check.env);
    if (!check.profile_env.empty() || !check.profile_keep.empty()) {
        json["profile"] = {{"env", encode(check.profile_env)}, {"keep", check.profile_keep}};
    }
}

void from_json(const Json& json, KnownBad& entry) {
    known_bad_fields(entry, FieldReader(json));
}

void to_json(Json& json, const KnownBad& entry) {
    known_bad_fields(entry, FieldWriter(json));
}

void from_json(const Json& json, Suite& suite) {
    suite_fields(suite, FieldReader(json));
}

void to_json(Json& json, const Suite& suite) {
    suite_fields(suite, FieldWriter(json));
}

}  // namespace graft
