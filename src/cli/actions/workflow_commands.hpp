#pragma once

#include <string>

#include "support/error.hpp"
#include "support/text/encoding.hpp"

namespace graft {

bool is_in_github_actions();

/// The lines with which graft steers the log of a GitHub Actions step. Each function gives what
/// must be printed next.
class WorkflowCommands {
public:
    /// A group opens with its first line, so that none is empty. An empty title starts no new one.
    [[nodiscard]] std::string group(std::string_view title);
    /// `line` has no control characters.
    [[nodiscard]] std::string note(std::string_view line);
    [[nodiscard]] std::string warning(std::string_view message);
    /// Outside any group, where it can be seen.
    [[nodiscard]] std::string error(std::string_view message, const FileLine& origin);
    /// Goes before a container's output, in which the runner must then obey nothing.
    [[nodiscard]] std::string quote();

private:
    [[nodiscard]] std::string open_group();
    [[nodiscard]] std::string unquote();

    std::string token_ = random_hex(16);
    std::string unopened_title_;
    bool is_group_open_ = false;
    bool is_quoting_ = false;
};

}  // namespace graft
