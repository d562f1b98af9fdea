#include "publish/copy_image.hpp"

#include "publish/tags/move_tags.hpp"
#include "publish/tags/publication.hpp"
#include "registry/referrers.hpp"
#include "registry/transfer.hpp"
#include "store/docker/hand_over.hpp"
#include "store/intake.hpp"
#include "store/local_names.hpp"
#include "store/shared_indexes.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

void require_digest(const Location& to, const Digest& digest) {
    if (to.selector.digest.value_or(digest) != digest) {
        throw Error::bad_input("the image's digest is {}, not the destination's", digest.str())
            .with_hint("give the destination a tag");
    }
}

void put_copy(const Manifest& manifest, const Location& to, Repository& destination,
              Reporter& reporter) {
    const std::string tag = to.selector.digest ? to.selector.tag : to.selector.tag_or_latest();
    if (!has_tag_already(manifest.digest(), tag, destination)) {
        destination.put_manifest(manifest, tag);
        record_publication(manifest, split_fields(tag), destination, reporter);
    }
}

Digest copy_with_docker(const Location& from, const Location& to, const CopyOptions& options,
                        Workspace& workspace) {
    const RepositoryPtr destination =
        is_docker_place(to.place) ? nullptr : workspace.open(to.place, RemoteLayers::Fetch);
    if (destination) {
        destination->prove_writable();
    }
    const Image image = workspace.load(from, options.platform);
    require_digest(to, image.digest());
    if (destination) {
        push_blobs(image, *destination, workspace.reporter());
        put_copy(image.manifest, to, *destination, workspace.reporter());
    } else {
        export_to_docker(
            image, to, {{.repository = name_in(from.place), .selector = from.selector}}, workspace);
    }
    return image.digest();
}

}  // namespace

Digest copy_image(const Location& from, const Location& to, const CopyOptions& options,
                  Workspace& workspace) {
    if (is_docker_place(from.place) || is_docker_place(to.place)) {
        return copy_with_docker(from, to, options, workspace);
    }
    const RepositoryPtr source = workspace.open(from.place);
    const Manifest named = workspace.manifest_at(from, *source);
    const bool one_image = options.platform || std::holds_alternative<InStore>(to.place) ||
                           std::holds_alternative<InStore>(from.place);

    // What is copied whole need not hold an image for this machine, or be an image at all.
    std::optional<Image> image;
    try {
        image = workspace.load(source, named, options.platform);
    } catch (const Error&) {
        if (one_image) {
            throw;
        }
    }
    const Manifest& manifest = image && one_image ? image->manifest : named;
    require_digest(to, manifest.digest());

    const RepositoryPtr destination = workspace.open(to.place, RemoteLayers::Fetch);
    destination->prove_writable();
    if (image) {
        mount_pulled_layers(*image, *destination, workspace);
        prepare_layers(image->layers,
                       {.destination = destination.get(),
                        .index_in_passing =
                            options.share_indexes || std::holds_alternative<InStore>(to.place)},
                       workspace);
    }
    copy_contents(manifest, *source, *destination, workspace.reporter());
    put_copy(manifest, to, *destination, workspace.reporter());
    in_context("the image was copied, but not all that refers to it", [&] {
        copy_referrers(manifest, kSharedIndexesType, *source, *destination, workspace.reporter());
    });
    if (image && options.share_indexes && gather_indexes(*image, workspace)) {
        share_indexes(*image, *destination, workspace);
    }
    return manifest.digest();
}

void mount_pulled_layers(const Image& image, Repository& destination, Workspace& workspace) {
    const auto registry_of = [](const Place& place) {
        const auto* remote = std::get_if<InRegistry>(&place);
        return remote != nullptr ? remote->name.registry : "";
    };
    const std::string registry = registry_of(destination.place());
    std::map<Digest, Place> origins;
    for (const CatalogEntry& entry :
         registry.empty() ? std::vector<CatalogEntry>() : workspace.store().catalog().entries()) {
        std::ranges::copy_if(
            entry.borrowed, std::inserter(origins, origins.end()),
            [&](const auto& each) { return registry_of(each.second) == registry; });
    }
    const std::vector<Layer> pulled = filtered(image.layers, [&](const Layer& layer) {
        return std::holds_alternative<InStore>(layer.home->place()) &&
               origins.contains(layer.blob.digest);
    });
    LayerTally tally(workspace.reporter());
    parallel_for(pulled.size(), kParallelTransfers, [&](std::size_t i) {
        const Descriptor& blob = pulled[i].blob;
        place_without_transfer(blob, *workspace.open(origins.at(blob.digest)), destination, tally);
    });
    tally.finish();
}

Pull pull_image(const Reference& name, const std::optional<Platform>& platform,
                Workspace& workspace) {
    const Store& store = workspace.store();
    const RepositoryPtr source = workspace.open(InRegistry{name.repository});
    const Manifest named = source->manifest(name.selector);
    const Image image = workspace.load(source, named, platform);
    const auto earlier = store.catalog().find(name.repository, name.selector);
    const auto missing =
        filtered(image.layers, [&](const Layer& layer) { return !store.blobs().has(layer.blob); });
    prepare_layers(missing, {.destination = open_local_blobs(store).get()}, workspace);
    name_in_store(image, name, named.digest(), store);
    return {.digest = named.digest(),
            .is_new = !missing.empty() || !earlier || earlier->digest != image.digest()};
}

}  // namespace graft
