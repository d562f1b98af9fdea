#include "store/new_layer.hpp"

#include "layers/change/layer_writer.hpp"
#include "registry/media_type.hpp"
#include "store/file_cache.hpp"
#include "store/indexing.hpp"
#include "store/intake.hpp"
#include "support/threads/pipeline.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

LayerCache::Made write_to_store(const LayerMembers& members, Indexing& indexing, Sink& file,
                                Activity& activity) {
    LayerCache::Made made;
    BackgroundSink blob([&](Source& bytes) { made.blob = Digest::of_copy(bytes, file); });
    BackgroundSink tar([&](Source& bytes) { made.diff_id = indexing.scan(bytes); });
    CallbackSink counted([&](std::string_view part) {
        tar.write(part);
        activity.done += part.size();
    });
    write_layer(members, blob, counted, cpu_count(), &indexing.checkpoints());
    blob.finish();
    tar.finish();
    return made;
}

/// Blobs are not synced as they are written, so a power cut can leave a wrong one.
bool is_intact(const Digest& blob, const Store& store) {
    const fs::path path = store.blobs().path_of(blob);
    return path_exists(path) && FileCache(store).pin(path).digest == blob;
}

Layer layer_in_store(const LayerCache::Made& made, const std::optional<TreeFormat>& tree,
                     const Store& store) {
    Layer layer{.blob = {.media_type = std::string(media_type::kOciGzip),
                         .digest = made.blob,
                         .size = InputFile(store.blobs().path_of(made.blob)).size()},
                .diff_id = made.diff_id,
                .home = open_local_blobs(store)};
    note_use(layer, tree, store);
    return layer;
}

}  // namespace

std::optional<Layer> reuse_layer(const Digest& key, const std::optional<TreeFormat>& tree,
                                 Workspace& workspace) {
    const auto made = workspace.store().layers().find(key);
    return made && workspace.store().layers().is_proven(*made) &&
                   is_intact(made->blob, workspace.store())
               ? std::optional(layer_in_store(*made, tree, workspace.store()))
               : std::nullopt;
}

NewLayer make_layer(const LayerMembers& members, const std::optional<TreeFormat>& tree,
                    const std::string& label, Workspace& workspace, LayerListener* listener) {
    constexpr std::uint64_t kWorthFollowing = 128 * kMiB;
    const LayerOutline outline = outline_layer(members);
    if (auto layer = reuse_layer(outline.key, tree, workspace)) {
        return {.layer = *std::move(layer), .is_reused = true};
    }
    const Store& store = workspace.store();
    const TempPath staged(store.scratch());
    FileSink file(staged.path());
    const auto growing = std::make_shared<GrowingLayer>(InputFile(staged.path()));
    if (listener != nullptr && outline.tar_size >= kWorthFollowing) {
        listener->begun(growing);
    }
    CallbackSink followed([&](std::string_view bytes) {
        file.write(bytes);
        growing->grow(bytes.size());
    });
    try {
        Indexing indexing(tree, store);
        const LayerCache::Made made = write_to_store(
            members, indexing, followed, *workspace.reporter().begin(label, outline.tar_size));
        indexing.commit(made.blob, InputFile(staged.path()).size());
        staged.rename_to(store.blobs().path_of(made.blob));
        store.layers().save(outline.key, made);
        Layer layer = layer_in_store(made, tree, store);
        workspace.reporter().totals().built += layer.blob.size;
        growing->finish(layer);
        return {.layer = std::move(layer)};
    } catch (...) {
        growing->finish(std::nullopt);
        throw;
    }
}

}  // namespace graft
