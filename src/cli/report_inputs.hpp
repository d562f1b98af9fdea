#pragma once

#include "cli/inputs.hpp"
#include "report/report.hpp"

// Turns the flags that `report`, `rerun` and `bisect` share into the program's own types.
namespace graft {

ToleranceOverrides tolerances_from(const Arguments& arguments);

/// `--history` or `--baseline`; empty with neither.
History earlier_nights_from(const Arguments& arguments, Reporter& reporter);

Report report_on(const std::vector<std::string>& paths, const History& history,
                 const Arguments& arguments, Reporter& reporter);

}  // namespace graft
