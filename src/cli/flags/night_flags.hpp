#pragma once

#include "cli/command_line.hpp"
#include "report/report.hpp"

namespace graft {

/// The flags that say what a night is, and which earlier nights it is compared with.
struct NightFlags : NonMovable {
    /// Declares `--history`, `--baseline`, `--gpu`, `--tolerance` and the selection.
    explicit NightFlags(CommandLine& line);

    /// Empty with neither `--history` nor `--baseline`.
    [[nodiscard]] History earlier_nights(Reporter& reporter) const;
    /// The flags that make another command compare in the same way.
    [[nodiscard]] Strings as_words() const;

    /// `accepted` has the globs of the changes that become the new baseline.
    [[nodiscard]] Report report_on(const Strings& paths, const History& earlier,
                                   const Strings& accepted, Reporter& reporter) const;

    std::string history;
    std::string baseline;
    NightSettings settings;
};

void declare_tolerances(CommandLine& line, ToleranceOverrides& tolerances);

}  // namespace graft
