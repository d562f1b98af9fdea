#include "build/prepare.hpp"

#include <algorithm>

#include "store/intake.hpp"
#include "store/shared_indexes.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::optional<Digest> try_resolve(const std::string& tag, Repository& repository) {
    try {
        return repository.resolve_tag(tag);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Says whether all of the image's layers have a file table now.
bool look_for_shared_indexes(const Image& image, const LayerNeeds& needs,
                             const BuildOptions& options, Workspace& workspace) {
    const auto would_gain = [&](const Layer& layer) {
        const Store& store = workspace.store();
        return needs.destination != nullptr ||
               (needs.tree && !is_unpacked(layer, *needs.tree, store)) ||
               !store.indexes().digest_of(layer.diff_id);
    };
    IndexSearch search(filtered(image.layers, would_gain), workspace);
    search.look_for(image);
    for (const std::string& tag :
         options.destination != nullptr ? options.related_tags : Strings()) {
        if (const auto related =
                search.is_complete() ? std::nullopt : try_resolve(tag, *options.destination)) {
            search.look_in(*options.destination, *related);
        }
    }
    return search.has_tables();
}

/// A `wheel` step asks pip only if something is missing, so its layers are not unpacked on spec.
bool needs_a_container(const PinnedStep& step) {
    return step.step().runs_a_command() ||
           (step.is_open() && std::holds_alternative<Pinned<PipStep>>(step.action));
}

/// Gives what is needed of each image's layers, by the number of the image's stage.
std::map<std::size_t, LayerNeeds> needs_of(const PinnedRecipe& pinned,
                                           const std::vector<StageTask>& tasks,
                                           const BuildOptions& options) {
    const std::size_t base = pinned.root_of(pinned.stages.size() - 1);
    std::map<std::size_t, LayerNeeds> needs{
        {base, {.tree = options.unpack, .destination = options.destination}}};
    for (std::size_t i = 0; i < pinned.stages.size(); ++i) {
        const auto steps = tasks[i].steps_left_of(pinned.stages[i]);
        // Even a restored step's requirements are judged.
        const auto is_judged = [&](const PinnedStep& each) {
            return pinned.root_of(i) == base && !each.accepts_unmet && each.count_layers() > 0;
        };
        const bool adds_layers = std::ranges::any_of(steps, &PinnedStep::count_layers) ||
                                 std::ranges::any_of(pinned.stages[i].steps, is_judged);
        // Any other image is there to be copied from or mounted.
        if (adds_layers || (tasks[i].is_needed && pinned.root_of(i) != base)) {
            LayerNeeds& wanted = needs[pinned.root_of(i)];
            wanted.index = true;
            wanted.proof = !options.use_shared_indexes;
            wanted.tree = std::ranges::any_of(steps, needs_a_container)
                              ? options.commands.require_sandbox().tree_format()
                              : wanted.tree;
        }
    }
    for (auto& [root, wanted] : needs) {
        wanted.may_be_lazy = options.use_shared_indexes;
    }
    return needs;
}

}  // namespace

bool prepare_images(const PinnedRecipe& pinned, const std::vector<StageTask>& tasks,
                    const BuildOptions& options, const std::function<void()>& start_steps,
                    Workspace& workspace) {
    const std::map<std::size_t, LayerNeeds> needs = needs_of(pinned, tasks, options);
    const bool steps_need_only_indexes = needs.size() == 1 && !pinned.runs_commands() &&
                                         std::ranges::none_of(pinned.steps(), needs_a_container);
    // The images are prepared in turn, since they may have layers in common.
    for (const auto& [root, wanted] : needs) {
        const auto& image = std::get<Image>(pinned.stages[root].start);
        const std::string subject =
            root == pinned.root_of(pinned.stages.size() - 1) ? "base" : "other image";
        const bool is_indexed = options.use_shared_indexes &&
                                look_for_shared_indexes(image, wanted, options, workspace);
        if (is_indexed && steps_need_only_indexes) {
            const Digest trusted = workspace.store().indexes().fingerprint(image.layers);
            start_steps();
            prepare_layers(image.layers, wanted, workspace, subject);
            return workspace.store().indexes().fingerprint(image.layers) == trusted;
        }
        prepare_layers(image.layers, wanted, workspace, subject);
    }
    start_steps();
    return true;
}

}  // namespace graft
