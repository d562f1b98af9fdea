#pragma once

#include "support/stream.hpp"

namespace graft {

/// Undoes gzip or zstd, and passes anything else through. It goes by the first bytes, because
/// a layer's media type is sometimes wrong.
SourcePtr decompress(SourcePtr source);

}  // namespace graft
