#pragma once

#include "support/http/download.hpp"

namespace graft {

/// Like `resumable_download`, but if one connection turns out slow, the rest of a large body comes
/// in ranges over several. It starts at `begin`. `size` is the whole body's, and zero if it is not
/// known. Each connection uses a copy of `send`, which also gets the addresses that requests were
/// redirected to.
SourcePtr parallel_download(HttpRequest request, std::uint64_t begin, std::uint64_t size,
                            HttpSender send, Reporter& reporter);

}  // namespace graft
