#pragma once

#include "support/stream.hpp"

namespace graft {

/// Undoes gzip, zstd, xz or bzip2, and passes anything else through. It goes by the first bytes,
/// because a layer's media type is sometimes wrong.
SourcePtr decompress(SourcePtr source);

}  // namespace graft
