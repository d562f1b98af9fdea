#include "cli/help/failed_checks.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "runtime/devices/no_gpu.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string ways_without_gpu(const RecipeOutline* recipe) {
    Strings ways;
    if (recipe != nullptr && recipe->parameters.contains("gpu")) {
        ways.emplace_back("--set gpu=false leaves those checks out");
    }
    ways.emplace_back(recipe == nullptr
                          ? "run this on a machine with a GPU"
                          : "'graft publish --stage' leaves the checks to a machine with a GPU");
    ways.emplace_back("'graft doctor' says why none is seen here");
    return join(ways, "; ");
}

}  // namespace

ExitStatus report_failed_checks(CheckFailure failure, const Results& results, Console& console) {
    Strings names;
    bool has_other_blockers = false;
    for (const CheckResult& check : results.blockers()) {
        if (check.reason != NoGpu::kReason) {
            has_other_blockers = true;
        } else if (const std::string name = fmt::format("'{}'", check.name);
                   !contains(names, name)) {
            names.push_back(name);
        }
    }
    if (!names.empty()) {
        std::erase_if(failure.problems,
                      [](const std::string& problem) { return problem.ends_with(NoGpu::kReason); });
        failure.problems.insert(failure.problems.begin(),
                                fmt::format("{} for the check{} {}", NoGpu::kReason,
                                            names.size() > 1 ? "s" : "", list_briefly(names)));
        failure.hint =
            (has_other_blockers ? failure.hint + "; " : "") + ways_without_gpu(failure.recipe);
    }
    return report_problems(failure.problems, failure.consequence, failure.hint, console);
}

}  // namespace graft
