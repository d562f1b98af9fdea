#include <fmt/core.h>

#include <algorithm>

#include "recipe/sections.hpp"

namespace graft {
namespace {

Check parse_check(const Fields& fields, const std::vector<std::string>& shell) {
    Check check{.name = fields.require("name").nonempty_text(),
                .command = parse_command(fields.require("run"), shell),
                .env = parse_env(fields["env"]),
                .workdir = fields["workdir"].text(),
                .gate = fields.flag_or("gate", true),
                .gpu = fields.flag_or("gpu", false)};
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
            item.fields({"name", "run", "env", "workdir", "timeout", "gate", "gpu", "if"},
                        {"smoke", "matrix", "mounts", "secrets", "setup", "teardown", "metrics",
                         "junit", "keep", "profile"});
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
