#include "publish/verify.hpp"

#include <fmt/core.h>

#include "build/replay.hpp"
#include "store/intake.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

void compare_layers(const Image& image, const Image& rebuilt, Strings& differences,
                    Workspace& workspace) {
    if (image.layers.size() != rebuilt.layers.size()) {
        differences.push_back(fmt::format("it has {} layers, and the rebuild has {}",
                                          image.layers.size(), rebuilt.layers.size()));
    }
    std::vector<Layer> compressed_otherwise;
    for (std::size_t i = 0; i < std::min(image.layers.size(), rebuilt.layers.size()); ++i) {
        const Layer& layer = image.layers[i];
        if (layer.diff_id != rebuilt.layers[i].diff_id) {
            differences.push_back(
                fmt::format("layer {} has the diff ID {}, and the rebuild's has {}", i + 1,
                            layer.diff_id.str(), rebuilt.layers[i].diff_id.str()));
        } else if (layer.blob.digest != rebuilt.layers[i].blob.digest) {
            compressed_otherwise.push_back(layer);
        }
    }
    // Until such a blob is read, its diff ID is only what the config claims.
    prepare_layers(compressed_otherwise, {.proof = true}, workspace);
}

void compare_configs(const Image& image, const Image& rebuilt, Strings& differences) {
    const Json changes =
        Json::diff(parse_json(image.config.bytes()), parse_json(rebuilt.config.bytes()));
    for (const Json& change : changes) {
        const auto path = change.at("path").get<std::string>();
        if (!path.starts_with("/rootfs/diff_ids") && !path.ends_with(kSealLabel)) {
            differences.push_back("its config differs at " + path);
        }
    }
}

}  // namespace

Verification verify_image(const Image& image, Workspace& workspace) {
    const Image rebuilt =
        replay(BuildRecord::carried_by(image.config), {.use_shared_indexes = false}, workspace);
    Verification verification{.rebuilt = rebuilt.digest()};
    compare_layers(image, rebuilt, verification.differences, workspace);
    compare_configs(image, rebuilt, verification.differences);
    return verification;
}

}  // namespace graft
