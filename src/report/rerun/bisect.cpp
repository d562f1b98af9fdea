#include "report/rerun/bisect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "checks/fingerprint.hpp"
#include "report/output/sections.hpp"
#include "resolve/inputs/inputs.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A commit's trials, or why there are none.
struct Evidence {
    std::string commit;
    std::vector<Trial> trials;
    std::string obstacle;

    /// A non-empty `labels` limits the search to those cells.
    [[nodiscard]] std::vector<const CheckResult*> cells_with(CheckStatus status,
                                                             const Strings& labels = {}) const {
        std::vector<const CheckResult*> found;
        for (const Trial& trial : trials) {
            for (const auto& [label, cell] : trial.cells) {
                if (cell.status == status && (labels.empty() || contains(labels, label))) {
                    found.push_back(&cell);
                }
            }
        }
        return found;
    }
};

std::string describe(const CheckResult& cell) {
    return fmt::format("{}: {}", cell.label(), cell.reason);
}

/// The trial of an earlier run, if that built the same and ran the same cells to an end.
std::optional<Trial> earlier_trial(const fs::path& directory, const PinnedRecipe& pinned,
                                   const Suite& suite, const BisectRequest& request) {
    Results results;
    try {
        results = Results::load(directory / ResultsDirectory::kResultFile);
    } catch (const Error&) {
        return std::nullopt;
    }
    if (!results.record ||
        !BuildRecord::of(pinned, request.build.created).repeats(*results.record)) {
        return std::nullopt;
    }
    std::erase_if(results.checks, [&](const CheckResult& result) {
        return result.status == CheckStatus::Error ||
               std::ranges::none_of(suite.checks, [&](const Check& check) {
                   return fingerprint_cell(check, suite.container) == result.fingerprint;
               });
    });
    return results.checks.size() == suite.checks.size() ? std::optional(Trial::of(results))
                                                        : std::nullopt;
}

std::vector<Trial> trials_of(const std::string& commit, const Selection& selection,
                             const RecipeFile& file, const BisectRequest& request,
                             Workspace& workspace) {
    ResolveOptions options = request.resolve;
    options.parameters[request.range.parameter] = commit;
    const PinnedRecipe pinned = resolve_recipe(file, options, workspace);
    options.lock = pinned.lock;
    Suite suite = resolve_suite(file, options, workspace);
    selection.require_matches(suite.checks);
    std::erase_if(suite.checks, [&](const Check& check) { return !selection.selects(check); });
    MountSources mounts(options.own_paths, workspace);
    pin_copies(suite, {}, mounts);

    std::vector<Trial> trials;
    std::optional<NamedImage> image;
    for (std::size_t i = 1; i <= request.repeats; ++i) {
        const fs::path directory = request.directory / commit / std::to_string(i);
        if (auto earlier = earlier_trial(directory, pinned, suite, request)) {
            workspace.reporter().note("bisect: taking the result in {}", directory.native());
            trials.push_back(*std::move(earlier));
            continue;
        }
        if (!image) {
            image = {.name = pinned.recipe.name,
                     .image = build_image(pinned, request.build, workspace).image};
        }
        trials.push_back(Trial::run(suite, *image, directory,
                                    request.build.commands.require_sandbox(), workspace));
    }
    return trials;
}

Evidence examine_commit(const std::string& commit, const Selection& selection,
                        const RecipeFile& file, const BisectRequest& request,
                        Workspace& workspace) {
    workspace.reporter().note("bisect: trying {}", short_commit(commit));
    try {
        return {.commit = commit, .trials = trials_of(commit, selection, file, request, workspace)};
    } catch (const Error& error) {
        // A server's refusal says nothing of the commit, and would strike the next one too.
        if (error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::Throttled ||
            error.kind() == ErrorKind::Denied) {
            throw;
        }
        return {.commit = commit, .obstacle = error.what()};
    }
}

/// What tells a bad commit from a good one.
struct Criterion {
    /// The cells that show the fault. An empty list stands for all chosen cells.
    Strings cells;
    /// Without a metric, a commit is bad if a cell fails.
    std::optional<MetricSpec> spec;
    double threshold = 0;
    bool is_bad_above = false;

    [[nodiscard]] BisectStep judge(const Evidence& evidence) const {
        const auto step = [&](CommitVerdict verdict, std::string reason) {
            return BisectStep{
                .commit = evidence.commit, .verdict = verdict, .reason = std::move(reason)};
        };
        if (const std::vector<double> values =
                spec ? values_in(evidence.trials, spec->id.name()) : std::vector<double>();
            spec && !values.empty()) {
            const double value = spec->tolerance.typical(values);
            return step(
                (value > threshold) == is_bad_above ? CommitVerdict::Bad : CommitVerdict::Good,
                fmt::format("{} is {}", spec->id.name(), format_value(value, spec->unit)));
        }
        if (const auto failed = evidence.cells_with(CheckStatus::Failed, cells); !failed.empty()) {
            return step(spec ? CommitVerdict::Skipped : CommitVerdict::Bad,
                        describe(*failed.front()));
        }
        if (const auto errors = evidence.cells_with(CheckStatus::Error, cells); !errors.empty()) {
            return step(CommitVerdict::Skipped, describe(*errors.front()));
        }
        if (spec || evidence.cells_with(CheckStatus::Passed, cells).empty()) {
            return step(CommitVerdict::Skipped,
                        evidence.obstacle.empty() ? "nothing was measured" : evidence.obstacle);
        }
        return step(CommitVerdict::Good, "it passed");
    }
};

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
            worst = {.cells = {measurement.cell},
                     .spec = measurement.spec,
                     .threshold = std::midpoint(before, after),
                     .is_bad_above = after > before};
        }
    }
    return worst;
}

Criterion learn_criterion(const Evidence& good, const Evidence& bad, const BisectRequest& request) {
    Criterion criterion;
    for (const CheckResult* cell : bad.cells_with(CheckStatus::Failed)) {
        if (good.cells_with(CheckStatus::Failed, {cell->label()}).empty()) {
            criterion.cells.push_back(cell->label());
        }
    }
    if (!criterion.cells.empty()) {
        return criterion;
    }
    if (auto worst = worst_measurement(good, bad, request.tolerances)) {
        return *std::move(worst);
    }
    throw Error::bad_input("the bad end is no worse than the good one: for {}, {}; for {}, {}",
                           short_commit(good.commit), criterion.judge(good).reason,
                           short_commit(bad.commit), criterion.judge(bad).reason)
        .with_hint(
            "check --good, --bad and the choice of cells; --tolerance lets a smaller change count");
}

/// Moves one end towards the other until it is on a commit that can be tried.
Evidence examine_end(const Strings& commits, std::size_t& end, std::size_t other,
                     const RecipeFile& file, const BisectRequest& request, Workspace& workspace) {
    constexpr int kMostTries = 20;
    std::string first_obstacle;
    for (int tries = 0; tries < kMostTries && end != other;
         ++tries, end = end < other ? end + 1 : end - 1) {
        Evidence evidence =
            examine_commit(commits[end], request.selection, file, request, workspace);
        if (!evidence.cells_with(CheckStatus::Passed).empty() ||
            !evidence.cells_with(CheckStatus::Failed).empty()) {
            return evidence;
        }
        const std::string obstacle =
            fmt::format("{}: {}", short_commit(commits[end]), Criterion().judge(evidence).reason);
        workspace.reporter().warn("bisect: passing over the end " + obstacle);
        first_obstacle = tries == 0 ? obstacle : first_obstacle;
    }
    throw Error(ErrorKind::NotFound, "no commit near one end can be tried: " + first_obstacle,
                "choose an end that can be built and checked");
}

/// The untried commit that is nearest to the middle of those between two others.
std::optional<std::size_t> next_to_try(std::size_t good, std::size_t bad,
                                       const std::set<std::size_t>& skipped) {
    std::optional<std::size_t> best;
    const auto distance = [&](std::size_t i) { return std::max(i - good, bad - i); };
    for (std::size_t i = good + 1; i < bad; ++i) {
        if (!skipped.contains(i) && (!best || distance(i) < distance(*best))) {
            best = i;
        }
    }
    return best;
}

}  // namespace

std::string_view to_string(CommitVerdict verdict) {
    constexpr std::array<std::string_view, 3> kNames{"good", "bad", "skipped"};
    return kNames.at(static_cast<std::size_t>(verdict));
}

Bisection bisect(const RecipeFile& file, const BisectRequest& request, Workspace& workspace) {
    const Strings commits = commits_in(request.range, file, request.resolve.parameters, workspace);
    std::size_t good = 0;
    std::size_t bad = commits.size() - 1;
    const Evidence at_good = examine_end(commits, good, bad, file, request, workspace);
    const Evidence at_bad = examine_end(commits, bad, good, file, request, workspace);
    const Criterion criterion = learn_criterion(at_good, at_bad, request);

    Bisection done;
    const auto judge = [&](const Evidence& evidence) {
        const BisectStep& step = done.steps.emplace_back(criterion.judge(evidence));
        workspace.reporter().note("bisect: {} is {}: {}", short_commit(step.commit),
                                  to_string(step.verdict), step.reason);
        return step.verdict;
    };
    judge(at_good);
    judge(at_bad);

    std::set<std::size_t> skipped;
    while (const auto next = next_to_try(good, bad, skipped)) {
        const CommitVerdict verdict = judge(
            examine_commit(commits[*next], {.cells = criterion.cells}, file, request, workspace));
        if (verdict == CommitVerdict::Skipped) {
            skipped.insert(*next);
        } else {
            (verdict == CommitVerdict::Good ? good : bad) = *next;
        }
    }
    done.last_good = commits[good];
    const auto suspects = std::span(commits).subspan(good + 1, bad - good);
    done.suspects.assign(suspects.begin(), suspects.end());
    return done;
}

}  // namespace graft
