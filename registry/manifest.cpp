#include "registry/manifest.hpp"

#include <set>

#include "registry/media_type.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

bool is_known(std::string_view type) {
    return media_type::is_index(type) || type == media_type::kOciManifest ||
           type == media_type::kDockerManifest;
}

std::string media_type_of(const Json& json, std::string_view declared) {
    if (member(json, "schemaVersion") != 2) {
        throw Error::bad_input("the manifest is not of schema version 2")
            .with_hint("push the image again with a current tool");
    }
    auto stated = optional_member<std::string>(json, "mediaType");
    if (stated.empty()) {  // OCI leaves the field optional
        stated = json.contains("manifests") ? media_type::kOciIndex : media_type::kOciManifest;
    }
    if (!is_known(stated)) {
        throw Error::bad_input("'{}' is not a kind of image", stated);
    }
    if (is_known(declared) && declared != stated) {
        throw Error::damaged("the manifest came as {} but is {}", declared, stated);
    }
    return stated;
}

}  // namespace

Manifest Manifest::parse(std::string bytes, std::string_view declared_type) {
    Manifest manifest;
    decode_json(bytes, "the manifest", ErrorKind::Damaged, [&](const Json& json) {
        manifest.descriptor_ = Descriptor::of(media_type_of(json, declared_type), bytes);
        if (manifest.is_index()) {
            manifest.members_ = optional_member<std::vector<Descriptor>>(json, "manifests");
        } else {
            manifest.config_ = json.at("config").get<Descriptor>();
            manifest.layers_ = optional_member<std::vector<Descriptor>>(json, "layers");
        }
    });
    manifest.bytes_ = std::move(bytes);
    return manifest;
}

Manifest Manifest::make(std::string_view media_type, const Descriptor& config,
                        const std::vector<Descriptor>& layers) {
    return parse(compact_json(
        {{"schemaVersion", 2}, {"mediaType", media_type}, {"config", config}, {"layers", layers}}));
}

bool Manifest::is_index() const {
    return media_type::is_index(descriptor_.media_type);
}

std::vector<Descriptor> Manifest::blobs() const {
    if (is_index()) {
        return {};
    }
    std::vector<Descriptor> blobs{config_};
    std::set<Digest> seen{config_.digest};
    for (const Descriptor& layer : layers_) {
        if (seen.insert(layer.digest).second) {
            blobs.push_back(layer);
        }
    }
    return blobs;
}

std::optional<Descriptor> Manifest::member_for(const Platform& platform) const {
    std::optional<Descriptor> other_variant;
    for (const Descriptor& candidate : members_) {
        const auto& offered = candidate.platform;
        if (!offered) {
            if (members_.size() == 1) {
                return candidate;
            }
        } else if (offered->os == platform.os && offered->architecture == platform.architecture) {
            if (offered->variant == platform.variant) {
                return candidate;
            }
            if (!other_variant && (platform.variant.empty() || offered->variant.empty())) {
                other_variant = candidate;
            }
        }
    }
    return other_variant;
}

}  // namespace graft
