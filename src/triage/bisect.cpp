#include "triage/bisect.hpp"

#include <span>

namespace graft {
namespace {

std::optional<Criterion> worst_measurement(const Evidence& good, const Evidence& bad,
                                           const ToleranceOverrides& tolerances) {
    std::optional<Criterion> worst;
    double largest = 0;
    for (auto [name, measurement] : bad.trials.front().measurements) {
        apply_overrides(tolerances, measurement.spec);
        const Tolerance& tolerance = measurement.spec.tolerance;
        const double after = tolerance.typical(values_in(bad.trials, name));
        const std::vector<double> earlier = values_in(good.trials, name);
        if (const double before = earlier.empty() ? after : tolerance.typical(earlier);
            tolerance.is_worse(after, before) && tolerance.loss(after, before) > largest) {
            largest = tolerance.loss(after, before);
            worst = Criterion::of_change(measurement, before, after);
        }
    }
    return worst;
}

class Bisector {
public:
    Bisector(const RecipeFile& file, const BisectRequest& request, Workspace& workspace)
        : file_(&file), request_(&request), workspace_(&workspace) {}

    Bisection run() && {
        const Upstream upstream =
            upstream_of(request_->range, *file_, request_->resolve.parameters);
        commits_ = commits_in(request_->range, upstream, *file_, request_->resolve.parameters,
                              *workspace_);
        Bracket ends{.bad = commits_.size() - 1};
        const Evidence at_good = examine_end(ends.good, ends.bad);
        const Evidence at_bad = examine_end(ends.bad, ends.good);
        criterion_ = learn_criterion(ends, at_good, at_bad);
        judge(ends.good, at_good);
        judge(ends.bad, at_bad);
        const auto [good, bad] = narrow(
            ends, [&](std::size_t i) { return judge(i, examine(i, {.cells = criterion_.cells})); });
        const auto suspects = std::span(commits_).subspan(good + 1, bad - good);
        return {.last_good = commits_[good].id,
                .suspects = {suspects.begin(), suspects.end()},
                .steps = std::move(steps_),
                .repository = upstream.public_url()};
    }

private:
    [[nodiscard]] std::string name_of(std::size_t commit) const {
        return short_commit(commits_[commit].id);
    }

    [[nodiscard]] Evidence examine(std::size_t commit, const Selection& selection) const {
        workspace_->reporter().note("bisect: trying {}", name_of(commit));
        return Evidence::gather([&] {
            ResolveOptions options = request_->resolve;
            options.parameters[request_->range.parameter] = commits_[commit].id;
            Specimen specimen(resolve_with_suite(*file_, options, *workspace_), selection,
                              request_->directory / commits_[commit].id, request_->trials,
                              *workspace_);
            std::vector<Trial> trials;
            while (trials.size() < request_->repeats) {
                trials.push_back(specimen.trial(std::to_string(trials.size() + 1)));
            }
            return trials;
        });
    }

    /// Moves one end towards the other until it is on a commit that can be tried.
    Evidence examine_end(std::size_t& end, std::size_t other) const {
        std::string first_obstacle;
        for (std::size_t tries = 0; tries < kMostStandIns && end != other;
             ++tries, end = end < other ? end + 1 : end - 1) {
            Evidence evidence = examine(end, request_->selection);
            if (!evidence.cells_with(CheckStatus::Passed).empty() ||
                !evidence.cells_with(CheckStatus::Failed).empty()) {
                return evidence;
            }
            const std::string obstacle =
                fmt::format("{}: {}", name_of(end), Criterion().judge(evidence).reason);
            workspace_->reporter().warn("bisect: passing over the end " + obstacle);
            first_obstacle = tries == 0 ? obstacle : first_obstacle;
        }
        throw Error(ErrorKind::NotFound, "no commit near one end can be tried: " + first_obstacle,
                    "choose an end that can be built and checked");
    }

    [[nodiscard]] Criterion learn_criterion(const Bracket& ends, const Evidence& good,
                                            const Evidence& bad) const {
        Criterion criterion;
        for (const CheckResult* cell : bad.cells_with(CheckStatus::Failed)) {
            if (good.cells_with(CheckStatus::Failed, {cell->label()}).empty()) {
                criterion.cells.push_back(cell->label());
            }
        }
        if (!criterion.cells.empty()) {
            return criterion;
        }
        if (auto worst = worst_measurement(good, bad, request_->tolerances)) {
            return *std::move(worst);
        }
        throw Error::bad_input("the bad end is no worse than the good one: for {}, {}; for {}, {}",
                               name_of(ends.good), criterion.judge(good).reason, name_of(ends.bad),
                               criterion.judge(bad).reason)
            .with_hint(
                "check --good, --bad and the choice of cells; --tolerance lets a smaller change count");
    }

    CommitVerdict judge(std::size_t commit, const Evidence& evidence) {
        const Judgement judgement = criterion_.judge(evidence);
        steps_.push_back({.commit = commits_[commit].id, .judgement = judgement});
        workspace_->reporter().note("bisect: {} is {}: {}", name_of(commit),
                                    to_string(judgement.verdict), judgement.reason);
        return judgement.verdict;
    }

    const RecipeFile* file_;
    const BisectRequest* request_;
    Workspace* workspace_;
    std::vector<LoggedCommit> commits_;
    Criterion criterion_;
    std::vector<BisectStep> steps_;
};

}  // namespace

Bisection bisect(const RecipeFile& file, const BisectRequest& request, Workspace& workspace) {
    return Bisector(file, request, workspace).run();
}

}  // namespace graft
