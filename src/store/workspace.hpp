#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "registry/image.hpp"
#include "registry/remote/remote_tags.hpp"
#include "store/lazy/lazy_policy.hpp"
#include "store/local_repository.hpp"
#include "support/http/client.hpp"
#include "support/progress.hpp"

namespace graft {

class RegistrySession;

/// What one run of graft works with: the store, the network, and someone to report to.
class Workspace : NonMovable {
public:
    Workspace(const fs::path& home, Reporter& reporter);

    [[nodiscard]] Store& store() { return store_; }
    [[nodiscard]] HttpClient& http() { return http_; }
    [[nodiscard]] Reporter& reporter() { return *reporter_; }
    [[nodiscard]] LazyPolicy& lazy() { return lazy_; }

    /// Repositories in one registry share their tokens.
    RepositoryPtr open(const Place& place, RemoteLayers remote_layers = RemoteLayers::Borrow);

    RemoteTags open_tags(const RepositoryName& name);

    /// Swaps a registry's image for the store's image of that name, if any, and tells the user.
    Location prefer_local(const Location& location);

    /// A name that its registry does not answer for may have been meant for an image in the store.
    [[nodiscard]] Error with_local_hint(Error error, const Location& location) const;
    /// `repository` is the open place of `location`. Errors get `with_local_hint`.
    Manifest manifest_at(const Location& location, Repository& repository) const;

    /// Reads a manifest and a config, and no layer.
    Image load(const Location& location, const std::optional<Platform>& platform);
    Image load(const RepositoryPtr& repository, const Manifest& manifest,
               const std::optional<Platform>& platform);

    Image load(const CatalogEntry& entry);
    /// Like `load`, but does not count as a use of the image.
    Image read(const CatalogEntry& entry);
    /// Like `load`, but takes an image named by digest from the store, under whatever name.
    Image find(const Location& location, const std::optional<Platform>& platform = std::nullopt);

private:
    Image with_borrowed_layers(Image image, const CatalogEntry& entry);
    std::shared_ptr<RegistrySession> session(const std::string& registry);

    Store store_;
    HttpClient http_;
    Reporter* reporter_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<RegistrySession>> sessions_;
    LazyPolicy lazy_;
};

}  // namespace graft
