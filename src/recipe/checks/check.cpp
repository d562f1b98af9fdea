#include <fmt/core.h>

#include "recipe/checks/parsers.hpp"
#include "recipe/keys/keys.hpp"
#include "smoke/metrics.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string number_text(const Value& value, double largest) {
    if (const auto number = parse_number(value.nonempty_text()); number >= 0 && number <= largest) {
        return value.text();
    }
    throw value.error("'{}' must be a number from 0 to {}, not '{}'", value.key(), largest,
                      value.text());
}

std::string checked_architecture(std::string_view text, const Value& source) {
    const std::string_view name = cut(text, ":").before;
    if (!is_word(name, "_") || (!name.starts_with("gfx") && !name.starts_with("sm_"))) {
        throw source.error("'{}' is not an architecture", text)
            .with_hint("write one such as gfx942 or sm_90");
    }
    return std::string(name);
}

Strings smoke_flags(const Value& value) {
    constexpr double kLargestFloor = 1e9;
    const Fields fields = keys::kSmoke.read(value);
    Strings command;
    for (const Value& architecture : fields["floors"].entries()) {
        const std::string name = checked_architecture(architecture.key(), architecture);
        const Fields floors = keys::kFloors.read(architecture);
        for (const Value& floor : floors.all()) {
            command.push_back(fmt::format("--floor={}:{}={}", name, floor.key(),
                                          number_text(floor, kLargestFloor)));
        }
    }
    if (const auto siblings = fields.find("siblings")) {
        command.push_back("--siblings=" + number_text(*siblings, 1));
    }
    if (const auto runtime = fields.find("runtime")) {
        command.push_back("--runtime=" + runtime->parsed(ImagePath::parse).str());
    }
    if (const auto time = fields.find("hang-after")) {
        command.push_back(fmt::format("--timeout={}", time->parsed(parse_duration).count()));
    }
    if (const auto share = fields.find("free-memory")) {
        command.push_back("--free-memory=" + number_text(*share, 1));
    }
    if (const auto time = fields.find("memory-wait")) {
        if (!fields.find("free-memory")) {
            throw time->error("'memory-wait' has nothing to wait for")
                .with_hint("add a floor, such as 'free-memory: 0.9'");
        }
        command.push_back(fmt::format("--memory-wait={}", time->parsed(parse_duration).count()));
    }
    for (const std::string& library : fields["skip"].texts()) {
        if (std::ranges::count(smoke::kLibraryNames, library) == 0) {
            throw fields["skip"]
                .error("'{}' cannot be skipped", library)
                .with_hint("name rocblas or hipblaslt");
        }
        command.push_back("--skip=" + library);
    }
    return command;
}

CheckCommand command_of(const Value& run, const SuiteContext& context) {
    CheckCommand command{.arguments = parse_command(run, context.shell)};
    if (command.arguments.empty()) {
        throw run.error("'{}' is empty", run.key()).with_hint("give it a command");
    }
    return command;
}

std::optional<std::chrono::seconds> timeout_in(const Fields& fields) {
    const auto timeout = fields.find("timeout");
    return timeout ? std::optional(timeout->parsed(parse_duration)) : std::nullopt;
}

std::vector<CheckCommand> parse_commands(const Value& list, const SuiteContext& context) {
    std::vector<CheckCommand> commands;
    for (const Value& item : list.items()) {
        if (!item.is_map()) {
            commands.push_back(command_of(item, context));
        } else if (const Fields fields = keys::kCommand.read(item); fields.enabled()) {
            CheckCommand& command =
                commands.emplace_back(command_of(fields.require("run"), context));
            command.env = parse_env(fields["env"]);
            command.timeout = timeout_in(fields);
        }
    }
    return commands;
}

/// An empty value counts as none, so that a matrix may give the number to some cells only.
std::size_t parse_gpu_count(const Fields& check) {
    const Value value = check["gpus"];
    const auto count = parse_unsigned(value.text());
    if (value.text().empty()) {
        return 0;
    }
    if (count.value_or(0) == 0) {
        throw value.error("'gpus' must be a number from 1 up, not '{}'", value.text())
            .with_hint("for all of the machine's GPUs, write 'gpu: true' alone");
    }
    if (!check.flag_or("gpu", true)) {
        throw value.error("'gpus' contradicts 'gpu: false'").with_hint("remove one of them");
    }
    return count.value_or(0);
}

Check parse_audit(const Fields& check) {
    for (const Value& field : check.all()) {
        if (!is_one_of(field.key(), {"name", "audit", "env", "gate", "if", "matrix"})) {
            throw field.error("an audit runs no command, so it takes no '{}'", field.key())
                .with_hint("remove it, or make another check of it");
        }
    }
    const Fields fields = keys::kAudit.read(check["audit"]);
    AuditSettings settings;
    if (const std::string list = join(fields["archs"].words(), " "); !trim(list).empty()) {
        settings.architectures = fields["archs"].blamed([&] { return parse_amd_gpus(list); });
    }
    for (const std::string& glob : fields["allow"].texts()) {
        settings.allowed.push_back(fields["allow"].blamed([&] { return checked_path_glob(glob); }));
    }
    if (const auto script = fields.find("source")) {
        settings.script = script->parsed(ImagePath::parse);
    }
    return {.name = check["name"].text(),
            .env = parse_env(check["env"]),
            .gate = check.flag_or("gate", true),
            .audit = std::move(settings)};
}

}  // namespace

Strings parse_architectures(const Value& list) {
    Strings names;
    for (const std::string& word : list.words()) {
        if (!word.empty() && !contains(names, checked_architecture(word, list))) {
            names.push_back(checked_architecture(word, list));
        }
    }
    return names;
}

Check parse_check(const Fields& fields, const SuiteContext& context) {
    if (fields.find("audit")) {
        return parse_audit(fields);
    }
    const auto smoke = fields.find("smoke");
    if (smoke && fields.find("run")) {
        throw smoke->error("a check has either 'run' or 'smoke'")
            .with_hint("make two checks of it");
    }
    Check check{.name = fields["name"].text(),
                .setup = parse_commands(fields["setup"], context),
                .run = smoke ? CheckCommand{.arguments = smoke_flags(*smoke)}
                             : command_of(fields.require("run"), context),
                .teardown = parse_commands(fields["teardown"], context),
                .env = parse_env(fields["env"]),
                .secrets = parse_secrets(fields["secrets"]),
                .mounts = parse_mounts(fields["mounts"], context),
                .workdir = fields["workdir"].text(),
                .metrics = parse_metrics(fields["metrics"]),
                .junit = fields["junit"].texts(),
                .keep = fields["keep"].texts(),
                .gate = fields.flag_or("gate", true),
                .gpu = fields.flag_or("gpu", false) || smoke || !fields["gpus"].text().empty(),
                .gpus = parse_gpu_count(fields),
                .is_smoke = smoke.has_value()};
    check.run.timeout = timeout_in(fields);
    const Fields profile = keys::kProfile.read(fields["profile"]);
    check.profile_env = parse_env(profile["env"]);
    check.profile_keep = profile["keep"].texts();
    if (fields.find("junit") && check.junit.empty()) {
        throw fields["junit"]
            .error("'junit' is empty")
            .with_hint("give it a path, or leave it out");
    }
    return check;
}

}  // namespace graft
