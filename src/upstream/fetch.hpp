#pragma once

#include <optional>
#include <string>

#include "support/http/download.hpp"
#include "upstream/artifact.hpp"

namespace graft {

std::optional<std::string> github_artifact_id(const Url& url);
/// The sender adds GitHub's token if the URL is a GitHub artifact.
HttpSender sender_for(const Url& url, Workspace& workspace);
/// Returns the response's ETag, or else its Last-Modified.
std::optional<std::string> version_of(const HttpResponse& response);

PinnedFile find_or_fetch(const PinnedUrl& pinned, Workspace& workspace);
/// Without a digest, damage inside a large archive shows only when the archive is used. Call this
/// after such a failure, or every later build would take the same copy.
void discard_if_damaged(const PinnedUrl& pinned, Workspace& workspace);

}  // namespace graft
