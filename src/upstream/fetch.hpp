#pragma once

#include <optional>
#include <string>

#include "support/http/download.hpp"
#include "upstream/artifact.hpp"

namespace graft {

// Getting the bytes behind a `PinnedUrl` into the store.

std::optional<std::string> github_artifact_id(const Url& url);
/// With GitHub's token, if the URL is one of its artifacts.
HttpSender sender_for(const Url& url, Workspace& workspace);
/// Its ETag, or else its Last-Modified.
std::optional<std::string> version_of(const HttpResponse& response);

PinnedFile find_or_fetch(const PinnedUrl& pinned, Workspace& workspace);
/// With no digest to go by, harm inside a large archive shows only when it is used. Call this after
/// such a failure, or every later build would take the same copy.
void discard_if_damaged(const PinnedUrl& pinned, Workspace& workspace);

}  // namespace graft
