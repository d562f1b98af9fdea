#include "publish/promote.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/output.hpp"
#include "support/json.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::vector<Results> load_results(const Strings& names) {
    std::vector<Results> results;
    for (const std::string& name : names) {
        const std::string anywhere = fmt::format("**/{}", ResultsDirectory::kResultFile);
        for (const fs::path& file : fs::is_directory(name) ? match_host_paths(name, anywhere)
                                                           : std::vector<fs::path>{name}) {
            results.push_back(Results::load(file));
        }
    }
    return results;
}

}  // namespace

ExitStatus promote_command(CommandLine& line, Console& console) {
    std::string stage_file;
    Strings result_files;
    bool force = false;
    line.operand("STAGE", "The stage.json of 'publish --stage'", stage_file);
    line.operands("RESULT", "A result.json, or a directory to search for them", result_files,
                  CommandLine::Presence::Optional);
    declare_force(line, force);
    line.parse();
    const Candidate candidate = Candidate::load(stage_file);
    const std::vector<Results> results = load_results(result_files);
    Workspace workspace(Store::default_home(), console);
    const auto [verdict, tags] = promote(candidate, results, force, workspace);
    const Strings problems = verdict.problems();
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
                 {{"passed", verdict.passed()}, {"problems", problems}, {"tags", tags}}, console);
    return report_problems(
        problems, "; no tag was moved",
        "run each with 'graft check STAGE --cell ID', then promote again with the new results in place of the failed ones",
        console);
}

}  // namespace graft
