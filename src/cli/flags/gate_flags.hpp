#pragma once

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "triage/regression_gate.hpp"

namespace graft {

/// `--history` and `--tolerance`, for the commands by which a regression holds a floating tag back.
struct GateFlags : NonMovable {
    explicit GateFlags(CommandLine& line);

    /// Call this after parsing, and before any long work, since it reads the history.
    [[nodiscard]] std::optional<RegressionGate> load(const CommandLine& line,
                                                     Reporter& reporter) const;

    std::string history;
    ToleranceOverrides tolerances;
};

/// Says that the floating tags stayed, if there are any `holds`.
ExitStatus report_holds(const Strings& holds, const Strings& results, const GateFlags& flags,
                        Console& console);

}  // namespace graft
