#include "build/prepare.hpp"

#include <algorithm>

#include "store/intake.hpp"
#include "store/shared_indexes.hpp"

namespace graft {
namespace {

void look_for_shared_indexes(const Image& base, const BuildOptions& options, Workspace& workspace) {
    const auto found_in = [&](Repository& repository, const Digest& image) {
        return fetch_shared_indexes(base.layers, repository, image, workspace);
    };
    Repository* destination = options.destination;
    if (base.layers.empty() || (destination != nullptr && found_in(*destination, base.digest())) ||
        found_in(*base.layers.front().home, base.digest()) || destination == nullptr) {
        return;
    }
    for (const std::string& tag : options.related_tags) {
        std::optional<Digest> related;
        best_effort([&] { related = destination->resolve_tag(tag); }, [](const Error&) {});
        if (related && found_in(*destination, *related)) {
            return;
        }
    }
}

}  // namespace

void prepare_images(const PinnedRecipe& pinned, const BuildOptions& options, Workspace& workspace) {
    const std::size_t base = pinned.root_of(pinned.stages.size() - 1);
    std::map<std::size_t, LayerNeeds> needs{
        {base, {.tree = options.unpack, .destination = options.destination}}};
    for (std::size_t i = 0; i < pinned.stages.size(); ++i) {
        const PinnedStage& stage = pinned.stages[i];
        if (std::ranges::any_of(
                stage.steps, [](const PinnedStep& each) { return each.step.count_layers() > 0; })) {
            LayerNeeds& wanted = needs[pinned.root_of(i)];
            wanted.index = true;
            wanted.proof = options.distrust_shared_indexes;
            wanted.tree = stage.runs_commands() ? options.commands.require_sandbox().tree_format()
                                                : wanted.tree;
        }
    }
    // One after another, since they may have layers in common.
    for (const auto& [root, wanted] : needs) {
        const auto& image = std::get<Image>(pinned.stages[root].start);
        // Unpacking reads every layer that has not been read here before, which gives its index
        // too.
        if (options.use_shared_indexes && !wanted.tree) {
            look_for_shared_indexes(image, options, workspace);
        }
        prepare_layers(image.layers, wanted, workspace);
    }
}

}  // namespace graft
