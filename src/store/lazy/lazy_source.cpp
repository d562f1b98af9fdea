#include "store/lazy/lazy_source.hpp"

#include <fcntl.h>

#include "support/http/retry.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::nullopt_t explain_whole_read(const std::string& reason, const Layer& layer,
                                  Workspace& workspace) {
    if (workspace.lazy().is_news(reason)) {
        workspace.reporter().note("reading all of the layer {}: {}", layer.blob.digest.brief(),
                                  reason);
    }
    return std::nullopt;
}

bool serves_ranges(Repository& repository, const Descriptor& blob, Reporter& reporter) {
    return with_refetches(reporter,
                          [&] { return repository.read_range(blob, {.size = 1}).has_value(); });
}

/// A registry drops the windows some time after their tag has been deleted.
bool serves_windows(const TrustedSeekIndex& found, Workspace& workspace) {
    try {
        return !found.sharer || found.windows().size == 0 ||
               serves_ranges(*found.sharer, found.windows(), workspace.reporter());
    } catch (const Error&) {
        remove_tree(found.path(workspace.store()));  // so that the next run looks for a new one
        return false;
    }
}

std::optional<std::string> fuse_obstacle() {
    try {
        open_fuse_device();
        return std::nullopt;
    } catch (const Error& error) {
        return describe_with_hint(error);
    }
}

}  // namespace

Descriptor TrustedSeekIndex::windows() const {
    return {.media_type = "application/vnd.graft.index.windows.v2+zstd",
            .digest = index.windows,
            .size = index.windows_size()};
}

fs::path TrustedSeekIndex::path(const Store& store) const {
    return store.seeks().path_of(index.blob, sharer ? sharer->name() : "");
}

SourcePtr TrustedSeekIndex::open_windows(const Store& store) const {
    if (index.windows_size() == 0) {
        return std::make_unique<StringSource>("");
    }
    return sharer ? sharer->open_blob(windows())
                  : InputFile(store.seeks().windows_of(index.blob)).open();
}

std::optional<TrustedSeekIndex> find_seek_index(const Layer& layer, Workspace& workspace) {
    const Store& store = workspace.store();
    for (const RepositoryPtr& sharer :
         concatenated(std::vector{RepositoryPtr()}, workspace.lazy().trusted_for({layer}))) {
        if (auto index = store.seeks().find(layer, sharer ? sharer->name() : "")) {
            if (store.indexes().digest_of(layer.diff_id) == index->table) {
                Store::note_use(store.seeks().directory_of(layer.blob.digest));
                return TrustedSeekIndex{.index = *std::move(index), .sharer = sharer};
            }
        }
    }
    return std::nullopt;
}

std::optional<LazySource> lazy_source_of(const Layer& layer, Workspace& workspace) {
    if (!workspace.lazy().is_on() || layer.blob.size < kSmallestLazyBlob) {
        return std::nullopt;
    }
    if (auto known = workspace.lazy().recall(layer)) {
        return known;
    }
    const auto found = find_seek_index(layer, workspace);
    if (!found) {
        return explain_whole_read("it has no shared index yet; 'graft index' makes one", layer,
                                  workspace);
    }
    if (const auto obstacle = found->index.obstacle()) {
        return explain_whole_read(*obstacle, layer, workspace);
    }
    bool has_ranges = workspace.store().blobs().has(layer.blob);
    bool has_windows = false;
    run_together(
        [&] {
            has_ranges = has_ranges || serves_ranges(*layer.home, layer.blob, workspace.reporter());
        },
        [&] { has_windows = serves_windows(*found, workspace); });
    if (!has_ranges) {
        return explain_whole_read(layer.home->name() + " sends no ranges", layer, workspace);
    }
    if (!has_windows) {
        return explain_whole_read(
            found->sharer->name() + " does not serve all of its index; 'graft index' fixes that",
            layer, workspace);
    }
    LazySource source{.layer = layer,
                      .sharer = found->sharer,
                      .shared_index = Digest::of(read_file(found->path(workspace.store())))};
    workspace.lazy().remember(source);
    return source;
}

std::optional<LazySource> source_to_serve(const Layer& layer, Workspace& workspace) {
    if (workspace.lazy().is_on() && layer.blob.size >= kSmallestLazyBlob) {
        if (const auto obstacle = fuse_obstacle()) {
            return explain_whole_read(*obstacle, layer, workspace);
        }
    }
    return lazy_source_of(layer, workspace);
}

Fd open_fuse_device() {
    try {
        return open_file(kFuseDevice, O_RDWR);
    } catch (const Error& error) {
        throw Error::failed("a lazy start needs FUSE: {}", error.what())
            .with_hint(
                "run 'sudo modprobe fuse; sudo chmod 666 {0}', or give a container '--device {0}'",
                kFuseDevice);
    }
}

bool can_serve_layers(Workspace& workspace) {
    return workspace.lazy().is_on() && !fuse_obstacle();
}

}  // namespace graft
