#include "cli/actions/workflow_commands.hpp"

#include <fmt/core.h>

#include "cli/plain_text.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string escaped(std::string_view text, std::string_view reserved = "%\r\n") {
    std::string safe;
    for (const char c : text) {
        safe += contains(reserved, c) ? percent_encode({&c, 1}) : std::string(1, c);
    }
    return safe;
}

/// GitHub wants a path in the checkout. A shipped recipe has none.
std::string properties_of(const FileLine& origin) {
    if (!path_exists(origin.file)) {
        return {};
    }
    std::error_code unknown;
    const fs::path path =
        fs::proximate(origin.file, environment_variable("GITHUB_WORKSPACE").value_or("."), unknown);
    return fmt::format(" file={},line={}", escaped(path.native(), "%\r\n:,"), origin.line);
}

}  // namespace

bool is_in_github_actions() {
    return environment_variable("GITHUB_ACTIONS") == "true";
}

std::string WorkflowCommands::group(std::string_view title) {
    unopened_title_ = title;
    return unquote() + (std::exchange(is_group_open_, false) ? "::endgroup::\n" : "");
}

std::string WorkflowCommands::note(std::string_view line) {
    return fmt::format("{}{}\n", looks_like_workflow_command(line) ? quote() : open_group(), line);
}

std::string WorkflowCommands::warning(std::string_view message) {
    return fmt::format("{}::warning::{}\n", unquote(), escaped(message));
}

std::string WorkflowCommands::error(std::string_view message, const FileLine& origin) {
    return fmt::format("{}::error{}::{}\n", group({}), properties_of(origin), escaped(message));
}

std::string WorkflowCommands::quote() {
    const std::string lines = open_group();
    return lines +
           (std::exchange(is_quoting_, true) ? "" : fmt::format("::stop-commands::{}\n", token_));
}

std::string WorkflowCommands::open_group() {
    if (unopened_title_.empty()) {
        return {};
    }
    is_group_open_ = true;
    return fmt::format("::group::{}\n", escaped(std::exchange(unopened_title_, {})));
}

std::string WorkflowCommands::unquote() {
    return std::exchange(is_quoting_, false) ? fmt::format("::{}::\n", token_) : "";
}

}  // namespace graft
