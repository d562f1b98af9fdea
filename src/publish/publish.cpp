#include "publish/publish.hpp"

#include "checks/fingerprint.hpp"
#include "checks/masked_settings.hpp"
#include "lazy/profile_book.hpp"
#include "publish/attest/attest.hpp"
#include "publish/find_or_build.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/tags/publication.hpp"
#include "publish/verdict_referrer.hpp"
#include "resolve/drafts.hpp"
#include "store/local_repository.hpp"
#include "store/shared_indexes.hpp"
#include "support/json.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

void skip_checks(const Suite& suite, const std::vector<CheckResult>& standing, Results& results) {
    std::multimap<std::string, CheckResult> by_label;
    for (const CheckResult& row : standing) {
        by_label.emplace(row.label(), row);
    }
    for (const Check& each : suite.checks) {
        results.checks
            .emplace_back(CheckResult::of(each, CheckStatus::Skipped,
                                          "this digest has passed these very checks before"))
            .definition = masked(each, {});
        for (auto [row, end] = by_label.equal_range(each.label()); row != end; ++row) {
            CheckResult& kept = results.standing.emplace_back(row->second);
            kept.fields = each.fields;
            kept.gate = each.gate;
            kept.reason =
                kept.status == CheckStatus::Passed ? "" : "as when this digest was checked";
        }
    }
}

CheckSubject subject_for(const Suite& suite, const Image& image, const PublishJob& job) {
    const CommandOptions& commands = job.options->build.commands;
    return {
        .make_runner = suite.runs_commands()
                           ? in_containers(image, commands.require_sandbox(), *job.workspace)
                           : RunnerMaker(),
        .image = image,
        .base = job.pinned->base(),
        .trees = commands.sandbox ? std::optional(commands.sandbox->tree_format()) : std::nullopt};
}

Publication audit_before_staging(const CandidateImage& made, const PublishJob& job) {
    Suite audits = job.suite;
    audits.checks = filtered(audits.checks, &Check::is_gating_audit);
    audits.architectures.clear();
    Publication done{.results =
                         Results::about(display_name(made.candidate.destination), made.image)};
    if (audits.checks.empty()) {
        return done;
    }
    run_checks(audits, {}, subject_for(audits, made.image, job), job.results, done.results,
               *job.workspace);
    done.problems = judge_results(audits, made.image.digest(), {done.results}).problems();
    return done;
}

Verdict run_or_skip_checks(const CandidateImage& made, const PublishJob& job, Results& results) {
    if (made.standing_pass) {
        skip_checks(job.suite, *made.standing_pass, results);
        return {};
    }
    if (!job.suite.checks.empty()) {
        run_checks(job.suite, job.options->checks, subject_for(job.suite, made.image, job),
                   job.results, results, *job.workspace);
    }
    return judge_results(job.suite, made.image.digest(), {results});
}

/// Only blobs go up, so nothing can be pulled before the checks have passed.
Verdict check_while_uploading(const CandidateImage& made, const PublishJob& job, Results& results) {
    results.container = masked(job.suite.container, {});
    Verdict verdict;
    run_together(
        [&] {
            verdict = run_or_skip_checks(made, job, results);
            results.unproven = verdict.unproven;
            job.results.write(results);
            if (const auto& gate = job.options->gate; gate && verdict.passed()) {
                confirm_regressions(
                    *gate,
                    {.suite = job.suite,
                     .suspect = {.name = results.image_name, .image = made.image},
                     .trials = {.build = job.options->build, .jobs = job.options->checks.jobs}},
                    job.results, results, *job.workspace);
            }
        },
        [&] { made.finish_uploads(job); });
    return verdict;
}

Strings write_tags(const CandidateImage& made, const PendingTags& pending, const PublishJob& job) {
    // A local name follows its owner's checkout, to an older branch too.
    const bool is_local = std::holds_alternative<InStore>(made.candidate.destination);
    TagRules rules{.moves_fixed = job.options->force,
                   .moves_back = job.options->force || is_local,
                   .renews_records = !made.was_found()};
    for (const PinnedStep& step : job.pinned->steps()) {
        if (const auto* git = std::get_if<Pinned<GitStep>>(&step.action)) {
            rules.urls.emplace(git->source.commit, git->source.url);
        }
    }
    Strings tags =
        move_tags(made.image, pending, std::move(rules), job.destination, *job.workspace);
    if (tags.empty()) {
        put_image(made.image, "", *job.destination, job.workspace->reporter());
    }
    return tags;
}

/// Shares the layers' indexes, and attaches provenance and an SBOM.
void attach_extras(const CandidateImage& made, const PublishJob& job) {
    const bool shares = job.options->build.use_shared_indexes;
    if (shares && !made.standing_pass) {
        share_indexes(job.pinned->base(), *job.destination, *job.workspace);
        share_indexes(made.image, *job.destination, *job.workspace);
        share_profiles(made.image, *job.workspace);
    }
    if (job.options->attest) {
        // An image that was there already is not this run's work.
        attest(made.image, made.is_unchanged ? Builder() : Builder::current(), shares,
               *job.destination, *job.workspace);
    }
}

/// An image that failed has no manifest at the destination, so the store keeps it.
void keep_for_repro(const Image& image, const PublishJob& job) {
    const Store& store = job.workspace->store();
    const CatalogEntry kept =
        take_into_store(image, RepositoryName::parse(job.pinned->recipe.name), store);
    store.blobs().sync(image.manifest);
    store.catalog().add(kept);
}

/// Quay and zot drop a manifest that has had no tag for an hour.
void hold_with_stage_tag(const Image& image, const PublishJob& job) {
    const std::string tag = stage_tag_for(image.digest());
    try {
        job.destination->put_manifest(image.manifest, tag);  // also again, to renew its age
    } catch (const Error&) {
        if (!has_tag_already(image.digest(), tag, *job.destination)) {
            throw;
        }
    }
    if (job.options->attest) {
        record_publication(image.manifest, {tag}, *job.destination, job.workspace->reporter());
    }
}

}  // namespace

Publication publish(const ResolvedRecipe& recipe, const PublishOptions& options,
                    Workspace& workspace) {
    PublishJob job(recipe, options, workspace);
    job.verdict_key = reuse_key(job.suite, Runners::ThisHost);
    const CandidateImage made = find_or_build(job, ChecksRun::Here);
    Publication done{
        .results = Results::about(display_name(made.candidate.destination), made.image),
        .unchanged = made.is_unchanged};
    Verdict verdict = check_while_uploading(made, job, done.results);
    const DraftSweep sweep(workspace);
    if (verdict.passed()) {
        if (options.gate && !options.force) {
            done.holds = judge_regressions(*options.gate, {done.results}).holds;
            verdict.has_regressed = !done.holds.empty();
        }
        done.results.tags = write_tags(
            made, done.holds.empty() ? made.candidate.tags : made.candidate.tags.only_fixed(), job);
        job.results.write(done.results);
        attach_extras(made, job);
    } else {
        keep_for_repro(made.image, job);
        done.problems = verdict.problems();
    }
    attach_verdict(verdict, job.verdict_key, made.image, *job.destination, workspace.reporter());
    sweep.finish(verdict.passed() ? name_in(made.candidate.destination)
                                  : RepositoryName::parse(recipe.pinned.recipe.name),
                 made.image.digest());
    return done;
}

std::variant<Staging, Publication> stage_image(const ResolvedRecipe& recipe,
                                               const PublishOptions& options,
                                               Workspace& workspace) {
    const PublishJob job(recipe, options, workspace);
    require_no_secret_in(job.suite);
    CandidateImage made = find_or_build(job, ChecksRun::Later);
    if (Publication audited = audit_before_staging(made, job); !audited.problems.empty()) {
        job.results.write(audited.results);
        keep_for_repro(made.image, job);
        return audited;
    }
    made.candidate.suite = job.suite.for_runners();
    made.candidate.trusted_indexes =
        made.was_found() ? indexes_shared_with(made.image, *job.destination, workspace)
                         : indexes_on_trust(made.image, workspace.store());
    made.finish_uploads(job);
    if (!made.was_found()) {
        put_image(made.image, "", *job.destination, workspace.reporter());
    }
    if (std::holds_alternative<InRegistry>(made.candidate.destination)) {
        hold_with_stage_tag(made.image, job);
    }
    attach_extras(made, job);
    replace_file(job.results.path() / ResultsDirectory::kStageFile, pretty_json(made.candidate),
                 Durability::Synced);
    return Staging{.candidate = made.candidate, .unchanged = made.is_unchanged};
}

}  // namespace graft
