#include "publish/promote.hpp"

#include "publish/tag_rules.hpp"
#include "publish/verdict_referrer.hpp"
#include "registry/transfer.hpp"
#include "support/cancel.hpp"

namespace graft {

Promotion promote(const StagedImage& stage, const std::vector<Results>& results, bool force,
                  Workspace& workspace) {
    Promotion done{.verdict = judge_results(stage.suite, stage.digest, results)};
    const RepositoryPtr destination = workspace.open(stage.destination);
    destination->prove_writable();
    const Image image = workspace.load(stage.location(), std::nullopt);
    attach_verdict(done.verdict, stage.fingerprint, image, *destination, workspace.reporter());
    if (done.verdict.passed()) {
        done.tags = force ? stage.tags.all()
                          : permitted_tags(stage.tags, stage.digest, {}, destination, workspace);
        // The store learns again what it borrows.
        push_blobs(image, *destination, workspace.reporter());
        throw_if_cancelled();
        for (const std::string& tag : done.tags) {
            write_tag(image, tag, *destination, workspace.reporter());
        }
    }
    return done;
}

}  // namespace graft
