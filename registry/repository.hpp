#pragma once

#include <memory>
#include <optional>
#include <string>

#include "registry/location.hpp"
#include "registry/manifest.hpp"
#include "support/stream.hpp"

namespace graft {

/// Where images live: a registry's repository, an OCI layout, or a name in the local store.
/// Safe to use from several threads.
class Repository : NonMovable {
public:
    virtual ~Repository() = default;

    [[nodiscard]] virtual Place place() const = 0;
    [[nodiscard]] std::string name() const { return to_string(place()); }

    /// Throws now if writing would be refused later.
    virtual void prove_writable() = 0;

    virtual std::optional<Manifest> find_manifest(const Selector& selector) = 0;
    /// Throws a `NotFound` error instead of returning nothing.
    Manifest manifest(const Selector& selector);
    virtual std::optional<Digest> resolve_tag(const std::string& tag);
    /// What the manifest points to must be here already, or it is `NotFound`. An empty tag stores
    /// it by digest alone.
    virtual void put_manifest(const Manifest& manifest, const std::string& tag) = 0;
    /// Stores a manifest that an index is about to point to.
    virtual void put_member(const Manifest& manifest) { put_manifest(manifest, ""); }

    /// Nothing unless this is a registry with the referrers API. Use `find_referrers`.
    virtual std::optional<std::vector<Descriptor>> native_referrers(const Digest& /*subject*/) {
        return std::nullopt;
    }

    virtual bool has_blob(const Descriptor& blob) = 0;
    /// For a document. Does nothing if it is here.
    Descriptor put_bytes(std::string_view media_type, const std::string& bytes);
    /// The stream checks the blob's size and digest.
    virtual SourcePtr open_blob(const Descriptor& blob) = 0;
    /// `content` must verify its own bytes, as those from `open_blob` do. It may be opened any
    /// number of times.
    virtual void put_blob(const Descriptor& blob, const Opener& content) = 0;
    /// Makes one attempt to send a blob whose size and digest are not known yet. Only a registry
    /// tries, and not every one allows it. `describe` is called once `content` has ended, or the
    /// attempt has broken off: `put_blob` may then go on from there.
    virtual bool stream_blob(const Opener& /*content*/,
                             const std::function<Descriptor()>& /*describe*/) {
        return false;
    }
    /// Tries to get a blob from `source` without moving its bytes.
    virtual bool mount_blob(const Descriptor& /*blob*/, const Repository& /*source*/) {
        return false;
    }
};

using RepositoryPtr = std::shared_ptr<Repository>;

}  // namespace graft
