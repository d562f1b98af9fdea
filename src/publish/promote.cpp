#include "publish/promote.hpp"

#include "checks/fingerprint.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/verdict_referrer.hpp"
#include "registry/transfer.hpp"

namespace graft {

Promotion promote(const Candidate& stage, const std::vector<Results>& results, bool force,
                  Workspace& workspace) {
    Promotion done{.verdict = judge_results(stage.suite, stage.digest, results)};
    const RepositoryPtr destination = workspace.open(stage.destination);
    destination->prove_writable();
    const Image image = workspace.load(stage.location(), std::nullopt);
    attach_verdict(done.verdict, reuse_key(stage.suite, Runners::Others), image, *destination,
                   workspace.reporter());
    if (done.verdict.passed()) {
        // The store learns again what it borrows.
        push_blobs(image, *destination, workspace.reporter());
        done.tags = move_tags(image, stage.tags,
                              {.moves_fixed = force, .moves_back = force, .renews_records = true},
                              destination, workspace);
    }
    return done;
}

}  // namespace graft
