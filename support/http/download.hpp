#pragma once

#include <functional>

#include "support/http/message.hpp"
#include "support/progress.hpp"

namespace graft {

/// Streams the body of a GET, going on from the same offset when the connection breaks. Only
/// attempts that gain no bytes count against the retry limit. `send` makes one attempt, and throws
/// unless the status is a success.
SourcePtr resumable_download(HttpRequest request, std::function<HttpResponse(HttpRequest)> send,
                             Reporter& reporter);

}  // namespace graft
