#pragma once

#include <optional>
#include <string>
#include <variant>

#include "layers/archive/zip_member.hpp"
#include "layers/content/content.hpp"
#include "store/workspace.hpp"
#include "support/http/download.hpp"
#include "support/text/strings.hpp"

namespace graft {

/// A download, pinned by what its server says of it without sending it.
struct PinnedUrl {
    Url url;
    std::optional<std::uint64_t> size;
    /// Holds the Last-Modified header if the server gave no ETag.
    std::string etag;
    /// A known digest alone decides whether a download is the pinned one.
    std::optional<Digest> digest;
    /// Whether the URL had a query when it was pinned. An image's lock omits the query.
    bool has_query = contains(url.str(), '?');
    /// Set for a GitHub artifact named as a wheel or a tar, which may come without a zip around it.
    std::string name;
};

using Artifact = std::variant<PinnedFile, PinnedUrl>;

/// Returns the value for `PinnedUrl::name`: `name` if it names a wheel or a tar, or else "".
std::string bare_artifact_name(std::string_view name);

PinnedUrl pin_url(const Url& url, Workspace& workspace);

/// Copies a member of a zip into a file of its own, for readers that have to seek.
PinnedFile extract(const ZipMember& member, const Digest& archive, const Store& store);

struct Download {
    /// The digest is of the bytes that were sent, which may be a zip around `file`.
    Digest digest;
    /// GitHub usually zips what was uploaded. If that was a lone zip, this is the inner one.
    PinnedFile file;
};

/// Throws if the content is no longer what was pinned.
Download download(const PinnedUrl& pinned, Workspace& workspace);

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
