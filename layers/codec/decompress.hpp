#pragma once

#include "layers/codec/checkpoints.hpp"

namespace graft {

/// Undoes gzip, zstd, xz or bzip2, and passes anything else through. It goes by the first bytes,
/// because a layer's media type is sometimes wrong. A `log` gets the places from which decoding can
/// resume.
SourcePtr decompress(SourcePtr source, CheckpointLog* log = nullptr);

}  // namespace graft
