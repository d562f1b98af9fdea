#include "publish/promote.hpp"

#include "checks/fingerprint.hpp"
#include "publish/tags/move_tags.hpp"
#include "publish/verdict_referrer.hpp"
#include "registry/transfer.hpp"

namespace graft {

Promotion promote(const Candidate& candidate, const std::vector<Results>& results, bool force,
                  Workspace& workspace) {
    Promotion done{.verdict = judge_results(candidate.suite, candidate.digest, results)};
    const RepositoryPtr destination = workspace.open(candidate.destination);
    destination->prove_writable();
    const Image image = workspace.load(candidate.location(), std::nullopt);
    attach_verdict(done.verdict, reuse_key(candidate.suite, Runners::Others), image, *destination,
                   workspace.reporter());
    if (done.verdict.passed()) {
        // A registry has the blobs already, but each local name lists the layers that it borrows.
        push_blobs(image, *destination, workspace.reporter());
        done.tags = move_tags(image, candidate.tags,
                              {.moves_fixed = force, .moves_back = force, .renews_records = true},
                              destination, workspace);
    }
    return done;
}

}  // namespace graft
