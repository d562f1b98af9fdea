#include "publish/promote.hpp"

#include "checks/fingerprint.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/tags/publication.hpp"
#include "publish/verdict_referrer.hpp"
#include "registry/transfer.hpp"

namespace graft {

namespace {

/// A tag of its own keeps the image now. Where one tag cannot be deleted by itself, `prune` does
/// it.
void drop_stage_tag(const Candidate& candidate, Workspace& workspace) {
    try {
        if (const auto* remote = std::get_if<InRegistry>(&candidate.destination)) {
            static_cast<void>(
                workspace.open_tags(remote->name).try_delete_tag(stage_tag_for(candidate.digest)));
        }
    } catch (const Error&) {
        // Ignored: a login that may push need not be one that may delete.
    }
}

}  // namespace

Promotion promote(const Candidate& candidate, const std::vector<Results>& results,
                  const std::optional<RegressionGate>& gate, bool force, Workspace& workspace) {
    Promotion done{.verdict = judge_results(candidate.suite, candidate.digest, results)};
    if (gate && !force && done.verdict.passed()) {
        done.regressions = judge_regressions(*gate, results);
        done.verdict.has_regressed =
            !done.regressions.holds.empty() || !done.regressions.unexamined.empty();
    }
    const RepositoryPtr destination = workspace.open(candidate.destination);
    destination->prove_writable();
    const Image image = workspace.load(candidate.location(), std::nullopt);
    attach_verdict(done.verdict, reuse_key(candidate.suite, Runners::Others), image, *destination,
                   workspace.reporter());
    if (done.verdict.passed() && done.regressions.unexamined.empty()) {
        // A registry has the blobs already, but each local name lists the layers that it borrows.
        push_blobs(image, *destination, workspace.reporter());
        done.tags = move_tags(
            image, done.regressions.holds.empty() ? candidate.tags : candidate.tags.only_fixed(),
            {.moves_fixed = force, .moves_back = force, .renews_records = true}, destination,
            workspace);
        if (!candidate.tags.fixed.empty()) {
            drop_stage_tag(candidate, workspace);
        }
    }
    return done;
}

}  // namespace graft
