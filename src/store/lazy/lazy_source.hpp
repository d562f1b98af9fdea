#pragma once

#include "store/workspace.hpp"

// Decides which layers are read in spans, and by whose index.
namespace graft {

/// One request brings a smaller blob whole, so reading it in spans would gain nothing.
inline constexpr std::uint64_t kSmallestLazyBlob = 2 * kMiB;

struct TrustedSeekIndex {
    SeekIndex index;
    /// As in `LazySource`.
    RepositoryPtr sharer;

    [[nodiscard]] fs::path path(const Store& store) const;
    /// The windows as a blob, which the sharer has, or else the store's `SeekCache`.
    [[nodiscard]] Descriptor windows() const;
    [[nodiscard]] SourcePtr open_windows(const Store& store) const;
};

/// Finds the store's own seek index for the layer, or else one from a repository that is trusted
/// for it. Either counts only if the store has the file table that goes with it.
std::optional<TrustedSeekIndex> find_seek_index(const Layer& layer, Workspace& workspace);

/// Returns nothing if the layer has to be read whole, and tells the user each reason once.
std::optional<LazySource> lazy_source_of(const Layer& layer, Workspace& workspace);

/// Like `lazy_source_of`, for a container, which also takes FUSE.
std::optional<LazySource> source_to_serve(const Layer& layer, Workspace& workspace);

inline constexpr const char* kFuseDevice = "/dev/fuse";
/// Throws, with a remedy, unless this process may open the FUSE device.
Fd open_fuse_device();
/// Whether containers get lazy layers at all.
bool can_serve_layers(Workspace& workspace);

}  // namespace graft
