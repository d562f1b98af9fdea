#include "store/workspace.hpp"

#include "registry/layout_repository.hpp"
#include "registry/remote/remote_repository.hpp"
#include "registry/remote/session.hpp"
#include "support/overloaded.hpp"

namespace graft {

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
        return open_remote(session(in.name.registry), in.name, *reporter_);
    };
    return std::visit(
        Overloaded{in_registry,
                   [&](const InStore& in) { return open_local(store_, in.name, remote_layers); },
                   [](const InLayout& in) { return open_layout(in.directory); }},
        place);
}

Image Workspace::load(const Location& location, const std::optional<Platform>& platform) {
    const RepositoryPtr repository = open(location.place);
    return load(repository, repository->manifest(location.selector), platform);
}

Image Workspace::load(const RepositoryPtr& repository, const Manifest& manifest,
                      const std::optional<Platform>& platform) {
    Image image = load_image(repository, manifest, platform);
    const Place place = repository->place();
    const auto* local = std::get_if<InStore>(&place);
    const auto entry = local == nullptr
                           ? std::nullopt
                           : store_.catalog().find(local->name, {.digest = image.digest()});
    for (Layer& layer : image.layers) {
        if (entry && entry->borrowed.contains(layer.blob.digest) &&
            !store_.blobs().has(layer.blob)) {
            layer.home = open(entry->borrowed.at(layer.blob.digest));
        }
    }
    return image;
}

}  // namespace graft
