#include <fmt/core.h>

#include <algorithm>

#include "layers/archive/tar_reader.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/files/image_path.hpp"
#include "registry/media_type.hpp"
#include "store/docker/hand_over.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Error not_an_archive(std::string problem) {
    return {ErrorKind::BadInput, std::move(problem),
            "name a whole file from 'docker save', not from 'docker export'"};
}

/// An archive's files, each as a blob in the store. The list of images may come last in it.
class Members {
public:
    Members(Source& tar, const Store& store) : store_(&store) {
        TarReader reader(tar);
        while (const auto member = reader.next()) {
            const ImagePath path = ImagePath().navigate(member->name);
            const Entry& entry = member->entry;
            if (entry.type == EntryType::File) {
                AtomicFile file(store.scratch());
                const Digest digest = Digest::of_copy(reader, file);
                file.commit(store.blobs().path_of(digest), Durability::Cache);
                blobs_[path] = {.digest = digest, .size = entry.size};
            } else if (!entry.link_target.empty()) {  // a layer that is there twice
                links_[path] = (entry.type == EntryType::Symlink ? path.parent() : ImagePath())
                                   .navigate(entry.link_target);
            }
        }
    }

    [[nodiscard]] Descriptor blob(const std::string& name) const {
        const ImagePath path = ImagePath().navigate(name);
        const auto found = blobs_.find(links_.contains(path) ? links_.at(path) : path);
        if (found == blobs_.end()) {
            throw not_an_archive(fmt::format("it has no {}", name));
        }
        return found->second;
    }

    [[nodiscard]] bool has(const std::string& name) const {
        return blobs_.contains(ImagePath().navigate(name));
    }

    [[nodiscard]] Descriptor layer(const std::string& name) const {
        Descriptor found = blob(name);
        const std::string magic = InputFile(store_->blobs().path_of(found.digest)).read_at(0, 4);
        found.media_type = magic == "\x28\xb5\x2f\xfd" ? media_type::kOciZstd : media_type::kOciTar;
        if (magic.starts_with("\x1f\x8b")) {
            found.media_type = media_type::kOciGzip;
        }
        return found;
    }

    /// Prefers a manifest that the archive has for these blobs, which keeps the image's digest.
    [[nodiscard]] Manifest manifest(Descriptor config,
                                    const std::vector<Descriptor>& layers) const {
        config.media_type = media_type::kOciConfig;
        Manifest chosen = Manifest::make(media_type::kOciManifest, config, layers);
        for (const auto& [path, file] : blobs_) {
            try {
                const auto own =
                    file.size < kMiB ? store_->blobs().find_manifest(file.digest) : std::nullopt;
                if (own && own->config().digest == config.digest &&
                    std::ranges::equal(own->layers(), layers, {}, &Descriptor::digest,
                                       &Descriptor::digest)) {
                    chosen = *own;
                }
            } catch (const Error&) {
                // Ignored: the file is no manifest.
            }
        }
        return chosen;
    }

private:
    const Store* store_;
    std::map<ImagePath, Descriptor> blobs_;
    std::map<ImagePath, ImagePath> links_;
};

const ArchivedImage& choose(const std::vector<ArchivedImage>& images,
                            const std::optional<Reference>& name) {
    Strings names;
    for (const ArchivedImage& image : images) {
        for (const auto& [repository, selector] : image.names) {
            if (name && repository == name->repository &&
                selector.tag_or_latest() == name->selector.tag_or_latest()) {
                return image;
            }
            names.push_back(repository.familiar() + selector.suffix());
        }
    }
    if (name || images.size() != 1) {
        throw Error(ErrorKind::NotFound,
                    name ? "it has no image of that name" : "it does not hold exactly one image",
                    names.empty()
                        ? "its images have no names; save just one, and write docker-archive:FILE"
                        : "write docker-archive:FILE:NAME, with one of " + list_briefly(names));
    }
    return images.front();
}

/// Docker takes a layout's name from containerd's annotation, or from the standard one if that is
/// more than a tag. A layout of several images is not read by name.
std::vector<Reference> names_in_layout(const Descriptor& index, const Store& store) {
    const auto manifest = store.blobs().find_manifest(index.digest);
    if (!manifest || manifest->members().size() != 1) {
        return {};
    }
    Annotations annotations = manifest->members().front().annotations;
    for (const char* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
        if (contains(annotations[key], '/') && !contains(annotations[key], '@')) {
            return {Reference::parse(annotations[key])};
        }
    }
    return {};
}

Manifest choose_in_layout(const Descriptor& index, const Store& store) {
    std::optional<Manifest> manifest = store.blobs().find_manifest(index.digest);
    while (manifest && manifest->is_index()) {
        const auto member = manifest->member_for(Platform::host());
        manifest = member ? store.blobs().find_manifest(member->digest) : std::nullopt;
    }
    if (!manifest) {
        throw not_an_archive("it does not hold exactly one image for this machine");
    }
    return *std::move(manifest);
}

}  // namespace

std::vector<ArchivedImage> read_whole_docker_archive(SourcePtr archive, Workspace& workspace) {
    const Store& store = workspace.store();
    const Members members(*decompress(std::move(archive)), store);
    if (!members.has("manifest.json") && members.has("index.json")) {
        // An OCI layout in a tar, which podman can save and a current Docker loads.
        const Descriptor index = members.blob("index.json");
        return {{.image = load_image(open_local_blobs(store), choose_in_layout(index, store)),
                 .names = names_in_layout(index, store)}};
    }
    const std::string listing =
        read_all(*store.blobs().open(members.blob("manifest.json")), kMaxManifestSize);
    const auto read_image = [&](const Json& image) {
        const auto layers =
            transformed(optional_member<Strings>(image, "Layers"),
                        [&](const std::string& layer) { return members.layer(layer); });
        const Manifest manifest =
            members.manifest(members.blob(image.at("Config").get<std::string>()), layers);
        return ArchivedImage{
            .image = load_image(open_local_blobs(store), manifest),
            .names = transformed(optional_member<Strings>(image, "RepoTags"), Reference::parse)};
    };
    return decode_json(listing, "its manifest.json", ErrorKind::BadInput,
                       [&](const Json& images) { return transformed(images, read_image); });
}

Image read_docker_archive(SourcePtr archive, const std::optional<Reference>& name,
                          Workspace& workspace) {
    return choose(read_whole_docker_archive(std::move(archive), workspace), name).image;
}

}  // namespace graft
