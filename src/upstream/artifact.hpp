#pragma once

#include <optional>
#include <string>
#include <variant>

#include "layers/archive/zip_member.hpp"
#include "layers/content/pinned_file.hpp"
#include "store/workspace.hpp"
#include "support/text/strings.hpp"

namespace graft {

/// A download, pinned by what its server says of it without sending it.
struct PinnedUrl {
    Url url;
    std::optional<std::uint64_t> size;
    /// Or its Last-Modified, if it has none.
    std::string etag;
    /// If it is known, it alone decides.
    std::optional<Digest> digest;
    /// Whether it had a query when it was pinned. One that comes from an image has lost it.
    bool has_query = contains(url.str(), '?');
    /// For a GitHub artifact that is named as a wheel or a tar, and so may come with no zip around
    /// it.
    std::string name;
};

/// A wheel or an archive.
using Artifact = std::variant<PinnedFile, PinnedUrl>;

/// For `PinnedUrl::name`: the name if it is that of a wheel or a tar, or else nothing.
std::string bare_artifact_name(std::string_view name);

PinnedUrl pin_url(const Url& url, Workspace& workspace);

/// A member of a zip as a file of its own, in which one can seek.
PinnedFile extract(const ZipMember& member, const Digest& archive, const Store& store);

struct Download {
    /// Of the bytes that were sent.
    Digest digest;
    /// GitHub usually puts a zip around what was uploaded. If that was a lone zip, this is the
    /// inner one.
    PinnedFile file;
};

/// Fails if it is no longer what was pinned.
Download download(const PinnedUrl& pinned, Workspace& workspace);

}  // namespace graft
