#pragma once

#include "layers/index/scan.hpp"
#include "store/lazy/lazy_source.hpp"

namespace graft {

/// One pass over a layer, which gives the store its indexes and, given a format, its tree.
class Indexing : NonMovable {
public:
    Indexing(std::optional<TreeFormat> tree, const Store& store);

    /// The blob's decoder or encoder writes to this log.
    [[nodiscard]] CheckpointLog& checkpoints() { return checkpoints_; }
    /// Reads the tar to its end, and returns its diff ID.
    Digest scan(Source& tar);
    /// Keeps what the pass gave. Call this only once the blob and the diff ID have proved right.
    void commit(const Digest& blob, std::uint64_t blob_size);

private:
    std::optional<TreeFormat> tree_;
    const Store* store_;
    TempPath unpacked_;
    TempPath windows_path_;
    FileSink windows_;
    CheckpointLog checkpoints_;
    ScannedLayer scanned_;
};

/// Indexes a layer from its blob. Receiving, inflating and unpacking each get a thread, and with a
/// `guide` to the blob's checkpoints, inflating gets all cores.
///
/// Only a blob that did not arrive as its digest says, or that does not fit the guide, is `Damaged`
/// and so worth fetching again.
void index_blob(Source& blob, const Layer& layer, const std::optional<TreeFormat>& tree,
                const Store& store, const TrustedSeekIndex* guide = nullptr);

}  // namespace graft
