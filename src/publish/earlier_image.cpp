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
    std::optional<EarlierImage> found;
    for (auto tag = tags.begin(); tag != tags.end() && !found; ++tag) {
        const auto compare = [&] {
            const Image image =
                workspace.load(destination, destination->manifest({.tag = *tag}), std::nullopt);
            if (planned.repeats(BuildRecord::carried_by(image.config))) {
                found = {.built = {.image = image, .commits = labelled_commits(image.config)},
                         .tag = *tag};
            }
        };
        best_effort(compare, [](const Error& /*no such tag, or somebody else's image*/) {});
    }
    return found;
}

bool has_networked_command(const PinnedRecipe& pinned, const CommandOptions& options) {
    return std::ranges::any_of(pinned.stages, [&](const PinnedStage& stage) {
        return std::ranges::any_of(stage.steps, [&](const PinnedStep& each) {
            const auto* run = std::get_if<RunStep>(&each.step.action);
            return run != nullptr && has_network(*run, options);
        });
    });
}

}  // namespace graft
