#pragma once

#include "checks/results.hpp"
#include "checks/site/site.hpp"

namespace graft {

/// Tells whether a cell's command may have ended before all of its tests had run.
class EarlyEnd {
public:
    /// Takes each line that the cell's command prints.
    void see_output(std::string_view line);

    /// Whether pytest was interrupted or told to exit. It may then report success all the same.
    [[nodiscard]] bool was_aborted(const CheckResult& result) const;

    /// Returns what may not have run and how to mend the check, or nothing if all of it ran.
    /// `result` is that of `command`, in which a known-bad test has failed.
    [[nodiscard]] std::optional<std::string> doubt(const CheckCommand& command,
                                                   const CheckResult& result, Site& site) const;

private:
    bool pytest_aborted_ = false;
    bool pytest_stopped_ = false;
    bool pytest_summed_up_ = false;
};

}  // namespace graft
