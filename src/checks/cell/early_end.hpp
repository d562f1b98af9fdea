#pragma once

#include "checks/results.hpp"
#include "checks/runner/check_runner.hpp"

namespace graft {

/// Tells whether a cell's command may have ended before all of its tests had run.
class EarlyEnd {
public:
    void see_output(std::string_view line);

    /// Says what may not have run and how to mend the check, or nothing if every test ran. `result`
    /// comes from `command`, and must have no other fault.
    [[nodiscard]] std::optional<std::string> doubt(const CheckCommand& command,
                                                   const CheckResult& result,
                                                   CheckRunner& runner) const;

private:
    /// The text of the last line, if that was a banner such as "!!! stopping after 1 failures !!!".
    std::optional<std::string> last_banner_;
    /// The reason that pytest gave for ending early.
    std::optional<std::string> pytest_ending_;
    bool pytest_is_midway_ = false;
    bool pytest_left_tests_ = false;
    bool pytest_summed_up_ = false;
};

}  // namespace graft
