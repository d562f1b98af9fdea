#pragma once

#include "layers/index/layer_index.hpp"
#include "layers/index/seek_index.hpp"
#include "layers/index/unpacker.hpp"

namespace graft {

struct ScannedLayer {
    PackedIndex index;
    /// Lacks what only the blob can tell: its digest, its codec, its checkpoints and its windows.
    SeekIndex seek;
};

/// Reads a layer's uncompressed tar to its end. The one pass gives the diff ID, the index and, with
/// an unpacker, the files on disk, so the three always agree.
///
/// Where runtimes differ it does as Docker's overlay2: each layer is unpacked by itself, missing
/// parents are root's with mode 0755, and links are followed only if they are in the same layer.
ScannedLayer scan_layer(Source& tar, CheckpointLog& log, const fs::path& scratch,
                        Unpacker* unpacker = nullptr);

}  // namespace graft
