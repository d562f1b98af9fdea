#pragma once

#include "support/http/download.hpp"

namespace graft {

/// Like `resumable_download` from `begin`, but if one connection is slow, the rest of a large body
/// comes in ranges over several. `size` is the whole body's, or zero if unknown. Each connection
/// uses a copy of `send`, which also gets the addresses that requests were redirected to.
SourcePtr parallel_download(HttpRequest request, std::uint64_t begin, std::uint64_t size,
                            HttpSender send, Reporter& reporter);

}  // namespace graft
