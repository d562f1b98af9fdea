#include <set>

#include "layers/archive/tar_header.hpp"
#include "registry/media_type.hpp"
#include "store/docker/hand_over.hpp"
#include "store/intake.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

std::string member_for(const Digest& blob) {
    return "blobs/sha256/" + blob.hex();
}

void put(const std::string& name, Source& content, std::uint64_t size, Sink& out) {
    out.write(tar_header(name, {.mode = kPlainMode, .size = size}));
    copy_stream(content, out);
    out.write(tar_padding(size));
}

void put(const std::string& name, const std::string& bytes, Sink& out) {
    StringSource content(bytes);
    put(name, content, bytes.size(), out);
}

}  // namespace

void write_docker_archive(const Image& image, const Reference& name, Sink& out,
                          Workspace& workspace) {
    for (const char* directory : {"blobs", "blobs/sha256"}) {
        out.write(tar_header(directory, Entry::directory({})));
    }
    Json layers = Json::array();
    std::set<Digest> written;
    for (const Layer& layer : image.layers) {
        const Descriptor& blob = layer.blob;
        layers.push_back(member_for(blob.digest));
        if (written.insert(blob.digest).second) {
            put(member_for(blob.digest),
                *workspace.reporter().track(open_layer(layer, workspace),
                                            "export " + blob.digest.brief(), blob.size),
                blob.size, out);
        }
    }
    const std::string config = member_for(image.manifest.config().digest);
    put(config, image.config.bytes(), out);
    put(member_for(image.digest()), image.manifest.bytes(), out);

    const std::string tag = name.selector.tag_or_latest();
    Descriptor listed = image.manifest.descriptor();
    listed.annotations = {{"io.containerd.image.name", name.repository.str() + ":" + tag},
                          {"org.opencontainers.image.ref.name", tag}};
    put("oci-layout", compact_json({{"imageLayoutVersion", "1.0.0"}}), out);
    put("index.json",
        compact_json({{"schemaVersion", 2},
                      {"mediaType", media_type::kOciIndex},
                      {"manifests", Json::array({listed})}}),
        out);
    const Json entry = {{"Config", config},
                        {"RepoTags", Json::array({name.repository.familiar() + ":" + tag})},
                        {"Layers", layers}};
    put("manifest.json", compact_json(Json::array({entry})), out);
    out.write(tar_end());
}

}  // namespace graft
