#include "cli/flags/gate_flags.hpp"

#include "cli/flags/night_flags.hpp"
#include "cli/output.hpp"
#include "report/history/history_file.hpp"
#include "support/text/shell_words.hpp"

namespace graft {

GateFlags::GateFlags(CommandLine& line) {
    line.flag("--history FILE",
              "A regression against it, which a rerun confirms, holds the floating tags back",
              history);
    declare_tolerances(line, tolerances);
}

std::optional<RegressionGate> GateFlags::load(const CommandLine& line, Reporter& reporter) const {
    line.require("--tolerance", "--history");
    if (history.empty()) {
        return std::nullopt;
    }
    return RegressionGate{
        .history = load_history_if_present(history, "no regression can be seen", reporter),
        .tolerances = tolerances};
}

ExitStatus report_holds(const Strings& holds, const Strings& results, const GateFlags& flags,
                        Console& console) {
    const std::string arguments =
        join_shell_words(concatenated(results, Strings{"--history", flags.history}));
    return report_problems(
        holds, "; the floating tags stay where they are",
        fmt::format(
            "'graft triage {0}' finds the cause, and 'graft report {0} --accept GLOB' takes a change as meant",
            arguments),
        console);
}

}  // namespace graft
