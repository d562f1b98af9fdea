#include "cli/flags/local_checks.hpp"

namespace graft {

LocalChecks::LocalChecks(CommandLine& line) : line_(&line) {
    line.flag("--check", "Also run the recipe's checks on it, here", is_wanted_);
    declare_check_options(line, options_);
    declare_results(line, directory_);
}

void LocalChecks::begin() const {
    if (is_wanted_) {
        ResultsDirectory::discard_verdict(directory_);
    }
    for (const char* flag :
         {"--only", "--cell", "--where", "--retry-known-bad", "--jobs", "--results"}) {
        line_->require(flag, "--check");
    }
}

Results LocalChecks::run(const Suite& suite, const Image& image, const std::string& name,
                         const PinnedRecipe& pinned, const std::optional<Sandbox>& sandbox,
                         Workspace& workspace) const {
    const ResultsDirectory directory(directory_);
    CheckSubject subject =
        sandbox ? CheckSubject::in(*sandbox, image, workspace) : CheckSubject{.image = image};
    subject.base = pinned.base();
    Results results = Results::about(name, image);
    run_checks(suite, options_, subject, directory, results, workspace);
    append(results.unproven, results.record.value_or(BuildRecord()).lock.broken);
    directory.write(results);
    return results;
}

}  // namespace graft
