#include "lazy/server/filling.hpp"

#include <sys/resource.h>

#include "store/intake.hpp"

namespace graft {
namespace {

/// Returns whether the layer is what its index said.
bool fill_in(const PlannedLayer& planned, const SeekIndex& served, const TreeFormat& format,
             Workspace& workspace) {
    const LazySource source = planned.open(workspace);
    const Store& store = workspace.store();
    // The container's own writes matter more than this copy.
    constexpr std::uint64_t kLeftFree = 256 * kMiB;
    if (!is_unpacked(source.layer, format, store) &&
        free_room(store.home()).bytes < served.tar_size() + served.tar_size() / 4 + kLeftFree) {
        throw Error::failed("the disk has no room for the whole layer");
    }
    if (source.sharer) {
        workspace.lazy().trust(source.sharer);
    }
    prepare_layers({source.layer}, {.seek_index = true, .proof = true, .tree = format}, workspace);
    const auto own = store.seeks().find(source.layer, "");
    return own && own->table == served.table && own->members == served.members;
}

/// Returns what is wrong with the layer or its index, if anything is.
std::optional<std::string> fill_in_patiently(const fs::path& store, const PlannedLayer& planned,
                                             const TreeFormat& format, ServedLayer& layer,
                                             Reporter& reporter) {
    constexpr std::chrono::seconds kLongestPause = std::chrono::hours(1);
    for (std::chrono::seconds pause{15};; pause = std::min(2 * pause, kLongestPause)) {
        try {
            Workspace workspace(store, reporter);
            if (fill_in(planned, layer.spans().index(), format, workspace) && layer.use_tree()) {
                return std::nullopt;
            }
            return fmt::format("the index from {} does not fit the layer {}", planned.sharer,
                               planned.blob.digest.brief());
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Unsound) {
                return error.what();
            }
        }
        cancellable_sleep(pause);
    }
}

}  // namespace

Filling::Filling(const fs::path& store, const ServerPlan& plan,
                 const std::vector<ServedLayer*>& layers, ServerStatus& status,
                 Reporter& reporter) {
    constexpr int kNiceness = 10;
    worker_.add([] { setpriority(PRIO_PROCESS, 0, kNiceness); });  // on Linux, of this thread alone
    for (std::size_t i = 0; i < layers.size(); ++i) {
        if (layers[i] != nullptr) {
            worker_.add([&, i] {
                if (const auto fault = fill_in_patiently(store, plan.layers[i], plan.format,
                                                         *layers[i], reporter)) {
                    status.note_fault(*fault);
                }
            });
        }
    }
}

}  // namespace graft
