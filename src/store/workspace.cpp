#include "store/workspace.hpp"

#include <ranges>

#include "registry/layout_repository.hpp"
#include "registry/remote/remote_repository.hpp"
#include "registry/remote/session.hpp"
#include "store/docker/hand_over.hpp"
#include "support/overloaded.hpp"

namespace graft {
Workspace::Workspace(const fs::path& home, Reporter& reporter)
    : store_(home), http_(reporter.totals()), reporter_(&reporter) {
    const std::vector<RepositoryName> named = LazyPolicy::named_repositories();
    for (const RepositoryName& name : std::views::reverse(named)) {
        lazy_.trust(open(InRegistry{name}));
    }
}

std::shared_ptr<RegistrySession> Workspace::session(const std::string& registry) {
    const std::scoped_lock lock(mutex_);
    auto& session = sessions_[registry];
    if (!session) {
        session = std::make_shared<RegistrySession>(registry, http_, *reporter_);
    }
    return session;
}

RemoteTags Workspace::open_tags(const RepositoryName& name) {
    return {session(name.registry), name, *reporter_};
}

RepositoryPtr Workspace::open(const Place& place, RemoteLayers remote_layers) {
    const auto in_registry = [&](const InRegistry& in) {
        return open_remote(session(in.name.registry), in.name, store_.fetch_cache(), *reporter_);
    };
    return std::visit(
        Overloaded{in_registry,
                   [&](const InStore& in) { return open_local(store_, in.name, remote_layers); },
                   [](const InLayout& in) { return open_layout(in.directory); },
                   [&](const auto& /*Docker's*/) -> RepositoryPtr {
                       throw Error::bad_input("{} cannot be used here", to_string(place))
                           .with_hint("'graft copy' and 'graft build -o' write to Docker");
                   }},
        place);
}

Image Workspace::load(const Location& location, const std::optional<Platform>& platform) {
    if (is_docker_place(location.place)) {
        return import_from_docker(location, *this);
    }
    const RepositoryPtr repository = open(location.place);
    return load(repository, manifest_at(location, *repository), platform);
}

Manifest Workspace::manifest_at(const Location& location, Repository& repository) const {
    try {
        return repository.manifest(location.selector);
    } catch (const Error& error) {
        throw with_local_hint(error, location);
    }
}

Error Workspace::with_local_hint(Error error, const Location& location) const {
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote == nullptr || location.selector.digest ||
        !store_.catalog().find(remote->name, location.selector)) {
        return error;
    }
    const std::string otherwise = error.hint().empty() ? "" : "; or else " + error.hint();
    return std::move(error).with_hint(
        "for the image of that name in the local store, write local:{}{}{}",
        remote->name.familiar(), location.selector.suffix(), otherwise);
}

Image Workspace::load(const RepositoryPtr& repository, const Manifest& manifest,
                      const std::optional<Platform>& platform) {
    Image image = load_image(repository, manifest, platform);
    const Place place = repository->place();
    const auto* local = std::get_if<InStore>(&place);
    const auto entry = local == nullptr
                           ? std::nullopt
                           : store_.catalog().find(local->name, {.digest = image.digest()});
    if (!entry) {
        return image;
    }
    Store::note_use(store_.blobs().path_of(entry->digest));
    return with_borrowed_layers(std::move(image), *entry);
}

Image Workspace::load(const CatalogEntry& entry) {
    Store::note_use(store_.blobs().path_of(entry.digest));
    return read(entry);
}

Image Workspace::read(const CatalogEntry& entry) {
    const auto manifest = store_.blobs().find_manifest(entry.digest);
    if (!manifest) {
        throw Error(
            ErrorKind::Damaged, "the store has lost the manifest " + entry.digest.str(),
            "build or copy the image again; 'graft doctor --store' lists what else is lost");
    }
    return with_borrowed_layers(load_image(open_local_blobs(store_), *manifest), entry);
}

Image Workspace::with_borrowed_layers(Image image, const CatalogEntry& entry) {
    for (Layer& layer : image.layers) {
        // Looking for the blob holds it, so the image stays whole even if it loses its name.
        if (!store_.blobs().has(layer.blob) && entry.borrowed.contains(layer.blob.digest)) {
            layer.home = open(entry.borrowed.at(layer.blob.digest));
        }
    }
    return image;
}

Location Workspace::prefer_local(const Location& location) {
    const auto* plain = std::get_if<InRegistry>(&location.place);
    if (plain == nullptr || !store_.catalog().find(plain->name, location.selector)) {
        return location;
    }
    reporter_->note("using the local image {}{}; --pull would ask the registry",
                    plain->name.familiar(), location.selector.suffix());
    return {.place = InStore{plain->name}, .selector = location.selector};
}

Image Workspace::find(const Location& location, const std::optional<Platform>& platform) {
    for (const CatalogEntry& entry : store_.catalog().entries()) {
        if (entry.digest == location.selector.digest && !platform) {
            return load(entry);
        }
    }
    return load(location, platform);
}

}  // namespace graft
