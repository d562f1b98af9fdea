#include "registry/image.hpp"

#include <algorithm>

#include "registry/media_type.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Manifest select_platform(Repository& repository, Manifest manifest, const Platform& platform) {
    constexpr std::size_t kMaxDepth = 8;
    for (std::size_t depth = 1; manifest.is_index(); ++depth) {
        in_context(repository.name(),
                   [&] { require_count_within(depth, kMaxDepth, "levels of indexes"); });
        const auto member = manifest.member_for(platform);
        if (!member) {
            Strings offered;
            for (const Descriptor& other : manifest.members()) {
                if (other.platform && other.platform->os != "unknown") {
                    offered.push_back(other.platform->str());
                }
            }
            throw Error::not_found("{} has no image for {}", repository.name(), platform.str())
                .with_hint(offered.empty() ? "its index names no platform; give one image's digest"
                                           : "choose one with --platform: " + join(offered, ", "));
        }
        manifest = repository.manifest({.digest = member->digest});
    }
    return manifest;
}

void require_container_image(const Manifest& manifest) {
    const auto refuse = [](std::string_view part, std::string_view type) {
        throw Error::bad_input("it is not a container image: its {} is '{}'", part, type);
    };
    const std::string& config_type = manifest.config().media_type;
    if (!media_type::is_config(config_type)) {
        refuse("config", config_type);
    }
    for (const Descriptor& layer : manifest.layers()) {
        if (media_type::oci_layer(layer.media_type).empty()) {
            refuse("layer", layer.media_type);
        }
    }
}

}  // namespace

std::uint64_t Image::size() const {
    std::uint64_t total = 0;
    for (const Layer& layer : layers) {
        total += layer.blob.size;
    }
    return total;
}

Image load_image(const RepositoryPtr& repository, const Manifest& manifest,
                 const std::optional<Platform>& wanted) {
    Manifest selected = select_platform(*repository, manifest, wanted.value_or(Platform::host()));
    return in_context(repository->name(), [&] {
        require_container_image(selected);

        require_count_within(selected.layers().size(), kMaxReadableLayers, "layers");
        require_size_within(selected.config().size, kMaxConfigSize, "its config");
        auto config =
            ImageConfig::parse(read_all(*repository->open_blob(selected.config()), kMaxConfigSize));
        if (const Platform& actual = config.platform();
            wanted && (actual.os != wanted->os || actual.architecture != wanted->architecture)) {
            throw Error::bad_input("the image is for {}, not {}", actual.str(), wanted->str())
                .with_hint("correct --platform, or leave it out");
        }
        if (config.diff_ids().size() != selected.layers().size()) {
            throw Error::damaged("its manifest has {} layers but its config has {}",
                                 selected.layers().size(), config.diff_ids().size());
        }
        std::vector<Layer> layers;
        for (const Descriptor& blob : selected.layers()) {
            layers.push_back(
                {.blob = blob, .diff_id = config.diff_ids()[layers.size()], .home = repository});
        }
        return Image{.manifest = std::move(selected),
                     .config = std::move(config),
                     .layers = std::move(layers)};
    });
}

Image scratch_image(const Platform& platform) {
    auto config = ImageConfig::empty(platform);
    return {.manifest = Manifest::make(media_type::kOciManifest,
                                       Descriptor::of(media_type::kOciConfig, config.bytes()), {}),
            .config = std::move(config)};
}

Image assemble_image(const Image& base, ImageConfig config, std::vector<Layer> layers) {
    const bool docker =
        base.manifest.descriptor().media_type == media_type::kDockerManifest &&
        std::ranges::all_of(layers, [](const Layer& layer) {
            return media_type::oci_layer(layer.blob.media_type) == media_type::kOciGzip;
        });
    std::vector<Descriptor> descriptors;
    for (Layer& layer : layers) {
        layer.blob.media_type =
            docker ? media_type::kDockerGzip : media_type::oci_layer(layer.blob.media_type);
        descriptors.push_back(layer.blob);
    }
    const auto config_type = docker ? media_type::kDockerConfig : media_type::kOciConfig;
    return {
        .manifest = Manifest::make(docker ? media_type::kDockerManifest : media_type::kOciManifest,
                                   Descriptor::of(config_type, config.bytes()), descriptors),
        .config = std::move(config),
        .layers = std::move(layers)};
}

}  // namespace graft
