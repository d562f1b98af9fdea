#include "triage/blame.hpp"

#include <algorithm>
#include <span>

#include "report/output/sections.hpp"

namespace graft {
namespace {

std::string describe_move(const MovedSource& source) {
    return fmt::format("{} went from {} to {}", source.url.empty() ? "the checkout" : source.url,
                       short_commit(source.before), short_commit(source.after));
}

Blame undecided(const std::string& why, const Strings& changes) {
    return {.explanation = changes.empty() ? why
                                           : fmt::format("{}; since the last good image, {}", why,
                                                         join(changes, "; "))};
}

class BlameSearch {
public:
    BlameSearch(const BlameRequest& request, Workspace& workspace)
        : request_(&request), workspace_(&workspace) {
        if (request.good) {
            changes_ = BuildChanges::between(*request.good, request.night);
        } else if (const auto source = main_source_of(request.night, request.good_commit)) {
            changes_.sources = {*source};
        }
    }

    [[nodiscard]] Strings all_changes() const {
        return concatenated(transformed(changes_.sources, describe_move), changes_.others());
    }

    Blame run() {
        if (changes_.sources.empty()) {
            return blame_the_rest({}, request_->night);
        }
        Exchange exchange;
        for (const MovedSource& source : changes_.sources) {
            static_cast<void>(
                recipe().upstream_of(source));  // so that a refusal comes before any build
            exchange.commits[source.after] = source.before;
        }
        const Judgement at_start = judge(exchange, "the last good commits");
        if (at_start.verdict == CommitVerdict::Bad) {
            return blame_the_rest(exchange, specimen(exchange).record());
        }
        if (at_start.verdict == CommitVerdict::Skipped && changes_.sources.size() > 1) {
            return undecided("the last good commits cannot be tried: " + at_start.reason,
                             all_changes());
        }
        // The sources catch up one by one, until the fault shows.
        for (const MovedSource& source : changes_.sources) {
            exchange.commits.erase(source.after);
            if (exchange.commits.empty() ||
                judge(exchange, short_commit(source.after)).verdict != CommitVerdict::Good) {
                return blame_a_commit(source, exchange, at_start);
            }
        }
        return {};
    }

private:
    const NightRecipe& recipe() {
        if (!recipe_) {
            recipe_.emplace(request_->night, request_->suite, request_->recipe);
        }
        return *recipe_;
    }

    Specimen& specimen(const Exchange& exchange) {
        Strings parts = assignments_of(exchange.commits);
        parts.push_back(exchange.base.value_or(LockedBase()).digest.value_or(Digest()).str());
        const std::string key = Digest::of(join(parts, " ")).brief();
        if (!specimens_.contains(key)) {
            specimens_.try_emplace(key, recipe().resolve(exchange, *workspace_),
                                   Selection{.cells = request_->criterion.cells},
                                   request_->directory / key, request_->trials, *workspace_);
        }
        return specimens_.at(key);
    }

    Evidence examine(const Exchange& exchange, const std::string& trial) {
        return Evidence::gather([&] { return std::vector{specimen(exchange).trial(trial)}; });
    }

    Judgement judge(const Exchange& exchange, const std::string& what) {
        Reporter& reporter = workspace_->reporter();
        const std::string& cell = request_->criterion.cells.front();
        reporter.note("triage {}: trying {}", cell, what);
        Judgement judgement = request_->criterion.judge(examine(exchange, "1"));
        reporter.note("triage {}: {}: {}", cell, to_string(judgement.verdict), judgement.reason);
        return judgement;
    }

    /// `bad` is the record of a build that has the last good commits, and the fault all the same.
    Blame blame_the_rest(Exchange exchange, const BuildRecord& bad) {
        const auto& good = request_->good;
        if (!good) {
            return undecided(
                "the last good commit has the fault too, and its image is not there to tell the runner from the base or a dependency",
                {});
        }
        const bool were_built = !exchange.commits.empty();
        if (were_built && !holds_in_turn(exchange, CommitVerdict::Bad)) {
            return undecided("the last good commits are good in some runs, and bad in others",
                             all_changes());
        }
        BuildChanges rest = BuildChanges::between(*good, bad);
        const std::string proof = were_built ? "; the last good commits have the fault too" : "";
        if (!rest.base.empty() && rest.others().size() == 1 && !runs_commands()) {
            return {.cause = Cause::Base, .explanation = rest.base + proof};
        }
        if (!rest.base.empty()) {
            exchange.base = good->lock.base;
            const Judgement on_old_base = judge(exchange, "the last good base");
            // What a command fetched tonight may have been mended since, so tonight's base must
            // still be bad.
            if (on_old_base.verdict == CommitVerdict::Good && !were_built &&
                judge({}, "tonight's base").verdict != CommitVerdict::Bad) {
                return undecided("the night is good when it is built again", all_changes());
            }
            if (on_old_base.verdict == CommitVerdict::Good) {
                return {.cause = Cause::Base,
                        .explanation =
                            rest.base + ", and the earlier one is good with all else as tonight"};
            }
            if (on_old_base.verdict == CommitVerdict::Skipped ||
                specimen(exchange).record().lock.base.digest != good->lock.base.digest) {
                return undecided("the last good base cannot be tried", rest.others());
            }
            rest.base.clear();
        }
        if (were_built && !recipe().is_as_written() &&
            !(rest.files.empty() && rest.steps.empty())) {
            return undecided("without --recipe, graft cannot tell what follows from the commits",
                             all_changes());
        }
        return by_elimination(rest, proof);
    }

    /// A command can fetch what no lock records.
    [[nodiscard]] bool runs_commands() const {
        const Lock& lock = request_->night.lock;
        return lock.dockerfile || contains(lock.steps, "run", &LockedStep::kind);
    }

    [[nodiscard]] Blame by_elimination(const BuildChanges& rest, const std::string& proof) const {
        const bool are_dependencies = !rest.packages.empty() || !rest.files.empty();
        if (are_dependencies != !rest.steps.empty()) {
            return {.cause = are_dependencies ? Cause::Dependency : Cause::Recipe,
                    .explanation = join(rest.others(), "; ") + proof};
        }
        if (!are_dependencies && runs_commands()) {
            return {
                .cause = Cause::Dependency,
                .explanation =
                    "no locked input did it, which leaves what the build's commands fetch" + proof};
        }
        return undecided("no commit did it", rest.others());
    }

    bool holds_in_turn(const Exchange& exchange, CommitVerdict verdict) {
        for (std::size_t i = 2; i <= request_->repeats; ++i) {
            if (request_->criterion.judge(examine(exchange, std::to_string(i))).verdict !=
                verdict) {
                return false;
            }
        }
        return true;
    }

    Blame blame_a_commit(const MovedSource& source, const Exchange& others,
                         const Judgement& at_start) {
        const std::vector<LoggedCommit> commits =
            recipe().upstream_of(source).commits(source.before, source.after, *workspace_);
        const auto at = [&](const std::string& commit) {
            Exchange exchange = others;
            exchange.commits[source.after] = commit;
            return exchange;
        };
        const auto verdict_at = [&](std::size_t i) {
            return judge(at(commits[i].id), short_commit(commits[i].id)).verdict;
        };
        const auto among = [&](const Bracket& bracket, const std::string& why) {
            const auto suspects =
                std::span(commits).subspan(bracket.good + 1, bracket.bad - bracket.good);
            return Blame{.explanation = why,
                         .suspects = {suspects.begin(), suspects.end()},
                         .repository = source.url};
        };
        Bracket bracket{.bad = commits.size() - 1};
        for (CommitVerdict verdict = at_start.verdict; verdict != CommitVerdict::Good;
             verdict = verdict_at(bracket.good)) {
            if (verdict == CommitVerdict::Bad ||
                bracket.good == std::min(kMostStandIns, bracket.bad - 1)) {
                return among({.bad = verdict == CommitVerdict::Bad ? bracket.good : bracket.bad},
                             undecided("no good commit could be built: " + at_start.reason,
                                       changes_.others())
                                 .explanation);
            }
            ++bracket.good;
        }
        bracket = narrow(bracket, verdict_at);
        const LoggedCommit& commit = commits[bracket.bad];
        if (bracket.bad > bracket.good + 1) {
            return among(
                bracket,
                fmt::format(
                    "it is one of {} commits, all but the last of which cannot be built or checked",
                    bracket.bad - bracket.good));
        }
        Blame blame = compare_with_parent(at(commit.id), at(commit.parent));
        blame.repository = source.url;
        if (blame.cause == Cause::Commit) {
            blame.first_bad = commit;
        } else {
            blame.explanation = fmt::format("the search ended on {}, but {}",
                                            short_commit(commit.id), blame.explanation);
        }
        return blame;
    }

    /// A search goes by single runs, which a flaky test or a noisy machine can mislead.
    Blame compare_with_parent(const Exchange& commit, const Exchange& parent) {
        const Criterion& criterion = request_->criterion;
        Evidence bad;
        Evidence good;
        for (std::size_t i = 1; i <= request_->repeats; ++i) {
            for (const auto& [exchange, all, verdict] :
                 {std::tuple(&commit, &bad, CommitVerdict::Bad),
                  std::tuple(&parent, &good, CommitVerdict::Good)}) {
                const Evidence one = examine(*exchange, fmt::format("in-turn-{}", i));
                const Judgement judgement = criterion.judge(one);
                // One stray value of several is outvoted, but one stray failure or pass is not.
                if (judgement.verdict != verdict &&
                    (!criterion.spec || judgement.verdict == CommitVerdict::Skipped)) {
                    return {.explanation = fmt::format(
                                "{} was {} when tried again: {}", all == &bad ? "it" : "its parent",
                                to_string(judgement.verdict), judgement.reason)};
                }
                append(all->trials, one.trials);
            }
        }
        const std::string base =
            BuildChanges::between(specimen(parent).record(), specimen(commit).record()).base;
        const std::string with_base = base.empty() ? "" : "; with this commit, " + base;
        if (!criterion.spec) {
            return {
                .cause = Cause::Commit,
                .explanation = fmt::format(
                    "it failed {0} of {0} times, in turn with its parent, which always passed{1}",
                    request_->repeats, with_base)};
        }
        const MetricSpec& spec = *criterion.spec;
        const double after = spec.tolerance.typical(values_in(bad.trials, spec.id.name()));
        const double before = spec.tolerance.typical(values_in(good.trials, spec.id.name()));
        const bool is_a_step = criterion.judge(bad).verdict == CommitVerdict::Bad &&
                               criterion.judge(good).verdict == CommitVerdict::Good &&
                               spec.tolerance.halved().is_worse(after, before);
        return {.cause = is_a_step ? Cause::Commit : Cause::Unknown,
                .explanation = fmt::format(
                    "{} is {} there, and {} at its parent{}", spec.id.name(),
                    format_value(after, spec.unit), format_value(before, spec.unit),
                    is_a_step ? with_base : ", so the loss may be spread over several commits")};
    }

    const BlameRequest* request_;
    Workspace* workspace_;
    BuildChanges changes_;
    std::optional<NightRecipe> recipe_;
    std::map<std::string, Specimen> specimens_;
};

}  // namespace

Blame find_blame(const BlameRequest& request, Workspace& workspace) {
    BlameSearch search(request, workspace);
    if (!request.good && search.all_changes().empty()) {
        return {
            .explanation =
                "no earlier build is known to compare with; name a history with --history, or a good image with --against"};
    }
    try {
        return search.run();
    } catch (const Error& error) {
        return undecided(describe_with_hint(error), search.all_changes());
    }
}

}  // namespace graft
