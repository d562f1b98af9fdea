#include "publish/promote.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/flags/gate_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/output.hpp"
#include "support/json.hpp"
#include "support/text/shell_words.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string check_line(const std::string& stage, const Strings& cells, const GateFlags& gate) {
    Strings words{"graft", "check", stage, "--history", gate.history};
    for (const std::string& cell : cells) {
        append(words, Strings{"--cell", cell});
    }
    return join_shell_words(words);
}

}  // namespace

ExitStatus promote_command(CommandLine& line, Console& console) {
    std::string stage_file;
    Strings result_files;
    bool force = false;
    GateFlags gate(line);
    line.operand("STAGE", "The stage.json of 'publish --stage'", stage_file);
    line.operands("RESULT", "A result.json, or a directory to search for them", result_files,
                  CommandLine::Presence::Optional);
    declare_force(line, force);
    line.parse();
    const Candidate candidate = Candidate::load(stage_file);
    const std::vector<Results> results = load_results(result_files);
    Workspace workspace(Store::default_home(), console);
    const auto [verdict, regressions, tags] =
        promote(candidate, results, gate.load(line, console), force, workspace);
    const Strings doubts = transformed(regressions.unexamined, [](const std::string& cell) {
        return fmt::format("the check '{}' regressed, and was never rerun", cell);
    });
    const Strings problems =
        concatenated(concatenated(verdict.problems(), doubts), regressions.holds);
    for (const CheckResult& check : verdict.checks) {
        if (check.status == CheckStatus::KnownBad) {
            console.note("check {}: known-bad: {}", check.label(), check.reason);
        }
    }
    report_image({.title = "Promoted",
                  .name = display_name(candidate.destination),
                  .digest = candidate.digest,
                  .tags = tags,
                  .checks = verdict.checks,
                  .problems = problems},
                 {{"passed", problems.empty()},
                  {"held", regressions.holds},
                  {"problems", problems},
                  {"tags", tags}},
                 console);
    if (!doubts.empty()) {
        return report_problems(
            doubts, "; no tag was moved",
            fmt::format(
                "on that GPU, run '{}', then promote again with its result in place of the first",
                check_line(stage_file, regressions.unexamined, gate)),
            console);
    }
    if (!regressions.holds.empty()) {
        return report_holds(regressions.holds, result_files, gate, console);
    }
    return report_problems(
        problems, "; no tag was moved",
        "run each with 'graft check STAGE --cell ID', then promote again with the new results in place of the failed ones",
        console);
}

}  // namespace graft
