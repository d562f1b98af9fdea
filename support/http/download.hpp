#pragma once

#include <functional>
#include <optional>

#include "support/http/message.hpp"
#include "support/progress.hpp"

namespace graft {

/// Makes one attempt, and throws unless the status is a success.
using HttpSender = std::function<HttpResponse(HttpRequest)>;

struct ByteRange {
    std::uint64_t begin = 0;
    /// The end is exclusive. Without one, the range goes to the end of the body.
    std::optional<std::uint64_t> end;
};

/// Returns nothing if the server refuses ranges. A server that ignores them answers with 200.
std::optional<HttpResponse> request_range(HttpRequest request, const ByteRange& range,
                                          const HttpSender& send);

/// Makes one attempt to get exactly these bytes. Returns nothing if the server sends no ranges, and
/// then leaves its whole body unread.
std::optional<std::string> download_range(const HttpRequest& request, const Extent& extent,
                                          const HttpSender& send);

/// Reuses the last redirect's target, to save a round trip and the first server's rate limit. Once
/// that address has expired, it asks the first server for a new one.
HttpSender remembering_redirects(HttpSender send);

/// Streams the body of a GET, going on from the same offset when the connection breaks. Only
/// attempts that gain no bytes count against the retry limit.
SourcePtr resumable_download(HttpRequest request, const ByteRange& range, HttpSender send,
                             Reporter& reporter);

}  // namespace graft
