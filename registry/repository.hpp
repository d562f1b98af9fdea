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
    [[nodiscard]] bool is_registry() const { return std::holds_alternative<InRegistry>(place()); }

    /// Throws now if writing would be refused later.
    virtual void prove_writable() = 0;

    virtual std::optional<Manifest> find_manifest(const Selector& selector) = 0;
    /// Like `find_manifest`, but throws a `NotFound` error if there is none.
    Manifest manifest(const Selector& selector);
    virtual std::optional<Digest> resolve_tag(const std::string& tag);
    /// Throws `NotFound` if what the manifest points to is absent. An empty tag stores by digest.
    virtual void put_manifest(const Manifest& manifest, const std::string& tag) = 0;
    /// Stores a manifest that an index is about to point to.
    virtual void put_member(const Manifest& manifest) { put_manifest(manifest, ""); }

    /// Returns nothing unless this is a registry with the referrers API. Use `find_referrers`.
    virtual std::optional<std::vector<Descriptor>> native_referrers(const Digest& /*subject*/) {
        return std::nullopt;
    }

    virtual bool has_blob(const Descriptor& blob) = 0;
    /// Stores a small blob, unless it is here already.
    Descriptor put_bytes(std::string_view media_type, const std::string& bytes);
    /// The stream checks the blob's size and digest.
    virtual SourcePtr open_blob(const Descriptor& blob) = 0;
    /// Makes one attempt to read part of a blob, which the caller must verify. Returns nothing if
    /// this place gives only whole blobs.
    virtual std::optional<std::string> read_range(const Descriptor& blob, const Extent& extent) = 0;
    /// `content` may be opened many times, and must verify its bytes as `open_blob` does.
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
