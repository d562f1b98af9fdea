#include "publish/earlier_image.hpp"

#include <algorithm>

#include "resolve/build_record.hpp"

namespace graft {

std::optional<EarlierImage> EarlierImage::find(const PinnedRecipe& pinned,
                                               const std::optional<UnixTime>& created,
                                               const std::vector<std::string>& tags,
                                               const RepositoryPtr& destination,
                                               Workspace& workspace) {
    const BuildRecord planned = BuildRecord::of(pinned, created);
    for (const std::string& tag : tags) {
        try {
            const Image image =
                workspace.load(destination, destination->manifest({.tag = tag}), std::nullopt);
            if (planned.repeats(BuildRecord::carried_by(image.config))) {
                return EarlierImage{
                    .built = {.image = image, .commits = labelled_commits(image.config)},
                    .tag = tag};
            }
        } catch (const Error&) {
            continue;  // there is no such tag, or its image is somebody else's
        }
    }
    return std::nullopt;
}

bool has_networked_command(const PinnedRecipe& pinned, const CommandOptions& options) {
    return std::ranges::any_of(pinned.stages, [&](const PinnedStage& stage) {
        return std::ranges::any_of(stage.steps, [&](const PinnedStep& each) {
            const auto* run = std::get_if<Pinned<RunStep>>(&each.action);
            return run != nullptr && has_network(run->step, options);
        });
    });
}

}  // namespace graft
