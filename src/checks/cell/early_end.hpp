#pragma once

#include "checks/results.hpp"
#include "checks/runner/check_runner.hpp"

namespace graft {

/// Tells whether a cell's command may have ended before all of its tests had run.
class EarlyEnd {
public:
    /// Takes each line that the cell's command prints.
    void see_output(std::string_view line);

    /// Returns what may not have run and how to mend the check, or nothing if all of it ran.
    /// `result` is that of `command`, with which nothing else is wrong.
    [[nodiscard]] std::optional<std::string> doubt(const CheckCommand& command,
                                                   const CheckResult& result,
                                                   CheckRunner& site) const;

private:
    /// The text of the last line, if that was a banner such as "!!! stopping after 1 failures !!!".
    std::optional<std::string> last_banner_;
    /// What pytest gave as its reason to end early.
    std::optional<std::string> pytest_ending_;
    bool pytest_is_midway_ = false;
    bool pytest_left_tests_ = false;
    bool pytest_summed_up_ = false;
};

}  // namespace graft
