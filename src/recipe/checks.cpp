#include <fmt/core.h>

#include <algorithm>

#include "recipe/sections.hpp"
#include "support/capabilities.hpp"
#include "support/shell_words.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Docker's sizes: "64m" or "8G", in powers of 1024.
std::uint64_t parse_size(std::string_view text) {
    const std::string lower = to_lower(text);
    std::string_view unit = lower;
    const auto count = consume_number(unit);
    consume_suffix(unit, "b");
    const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit) + 1;
    if (!count || *count == 0 || unit.size() > 1 || (power == 0 && !unit.empty()) ||
        *count > UINT64_MAX >> (10 * power)) {
        throw Error(ErrorKind::BadInput, fmt::format("'{}' is not a size", text),
                    "write one such as 64m or 8g");
    }
    return *count << (10 * power);
}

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

void apply_options(const std::vector<std::string>& words, ContainerSettings& settings) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        const Cut option = cut(words[i], "=");
        const auto argument = [&] {
            return option.found || ++i == words.size() ? option.after : words[i];
        };
        if (option.before == "--shm-size") {
            settings.shm_size = parse_size(argument());
        } else if (option.before == "--cap-add") {
            settings.added_capabilities.push_back(parse_capability(argument()));
        } else if (option.before == "--network" || option.before == "--net") {
            const std::string_view network = argument();
            if (network != "host" && network != "none") {
                throw Error(ErrorKind::BadInput, fmt::format("unknown network '{}'", network),
                            "use host or none");
            }
            settings.host_network = network == "host";
        } else {
            throw Error(ErrorKind::BadInput,
                        fmt::format("the option '{}' is not supported yet", option.before),
                        "graft knows --network, --shm-size and --cap-add");
        }
    }
}

Fields container_fields(const Value& map) {
    return map.fields({"options", "env", "shell"}, {"secrets", "mounts"});
}

std::vector<std::string> parse_shell(const Value& container) {
    const Value shell = container_fields(container)["shell"];
    if (!shell.is_list() && !shell.items().empty()) {
        throw shell.error("'shell' must be a list", "write one such as [/bin/bash, -ec]");
    }
    return shell.items().empty() ? std::vector<std::string>{"/bin/sh", "-ec"} : shell.texts();
}

Check parse_check(const Fields& fields, const std::vector<std::string>& shell) {
    Check check{.name = fields.require("name").nonempty_text(),
                .command = parse_command(fields.require("run"), shell),
                .env = parse_env(fields["env"]),
                .workdir = fields["workdir"].text(),
                .gate = fields.flag_or("gate", true)};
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
    if (fields.flag_or("gpu", false)) {
        throw fields["gpu"].error("'gpu: true' is not supported yet", "remove it");
    }
    return check;
}

}  // namespace

ContainerSettings parse_container(const Value& map) {
    const Fields fields = container_fields(map);
    ContainerSettings settings{.env = parse_env(fields["env"])};
    const auto words = option_words(fields["options"]);
    in_context(fields["options"].where(), [&] { apply_options(words, settings); });
    return settings;
}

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
