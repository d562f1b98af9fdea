#include <fmt/core.h>

#include <algorithm>

#include <charconv>
#include "recipe/sections.hpp"
#include "smoke/metrics.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

std::string number_text(const Value& value, double largest) {
    std::string text = value.nonempty_text();
    double number = -1;
    const char* end = std::to_address(text.end());
    if (std::from_chars(text.data(), end, number).ptr == end && number >= 0 && number <= largest) {
        return text;
    }
    throw value.error(
        fmt::format("'{}' must be a number from 0 to {}, not '{}'", value.key(), largest, text));
}

std::vector<std::string> smoke_command(const Value& value) {
    constexpr double kLargestFloor = 1e9;
    const Fields fields = value.fields({"floors", "siblings", "runtime", "hang-after"});
    std::vector<std::string_view> metrics;
    std::ranges::transform(smoke::kMetrics, std::back_inserter(metrics), &smoke::MetricInfo::name);
    std::vector<std::string> command{kSmokeProgram};
    for (const Value& architecture : fields["floors"].entries()) {
        const std::string& name = architecture.key();
        if (!is_word(name, "_") || (!name.starts_with("gfx") && !name.starts_with("sm_"))) {
            throw architecture.error(fmt::format("'{}' is not an architecture", name),
                                     "write one such as gfx942 or sm_90");
        }
        const Fields floors = architecture.fields(metrics);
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
    return command;
}

Check parse_check(const Fields& fields, const std::vector<std::string>& shell) {
    const auto smoke = fields.find("smoke");
    if (smoke && fields.find("run")) {
        throw smoke->error("a check has either 'run' or 'smoke'", "make two checks of it");
    }
    Check check{
        .name = fields.require("name").nonempty_text(),
        .command = smoke ? smoke_command(*smoke) : parse_command(fields.require("run"), shell),
        .env = parse_env(fields["env"]),
        .workdir = fields["workdir"].text(),
        .gate = fields.flag_or("gate", true),
        .gpu = fields.flag_or("gpu", false) || smoke,
        .is_smoke = smoke.has_value()};
    constexpr std::size_t kLongestName = 80;  // escaped, it is also a file's name
    if (check.name.size() > kLongestName) {
        throw fields["name"].error("a check's name may have 80 bytes at most", "shorten it");
    }
    if (check.command.empty()) {
        throw fields["run"].error("'run' is empty", "give it a command");
    }
    if (const auto timeout = fields.find("timeout")) {
        check.timeout = timeout->parsed(parse_duration);
    }
    return check;
}

}  // namespace

std::vector<Check> parse_checks(const Value& list, const Value& container) {
    const std::vector<std::string> shell = parse_shell(container);
    std::vector<Check> checks;
    for (const Value& item : list.items()) {
        const Fields fields =
            item.fields({"name", "run", "env", "workdir", "timeout", "gate", "gpu", "smoke", "if"},
                        {"matrix", "mounts", "secrets", "setup", "teardown", "metrics", "junit",
                         "keep", "profile"});
        if (!fields.enabled()) {
            continue;
        }
        Check check = parse_check(fields, shell);
        if (std::ranges::count(checks, check.name, &Check::name) > 0) {
            throw item.error(fmt::format("two checks are named '{}'", check.name), "rename one");
        }
        checks.push_back(std::move(check));
    }
    return checks;
}

}  // namespace graft
