#include <set>

#include "layers/archive/tar_header.hpp"
#include "registry/media_type.hpp"
#include "store/docker/hand_over.hpp"
#include "store/intake.hpp"
#include "support/json.hpp"
#include "support/vectors.hpp"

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

void put_blobs(const Image& image, std::set<Digest>& written, Sink& out, Workspace& workspace) {
    for (const Layer& layer : image.layers) {
        if (const Descriptor& blob = layer.blob; written.insert(blob.digest).second) {
            put(member_for(blob.digest),
                *workspace.reporter().track(open_layer(layer, workspace),
                                            "export " + blob.digest.brief(), blob.size),
                blob.size, out);
        }
    }
    for (const std::string& document : {image.config.bytes(), image.manifest.bytes()}) {
        if (const Digest digest = Digest::of(document); written.insert(digest).second) {
            put(member_for(digest), document, out);
        }
    }
}

}  // namespace

void write_docker_archive(const std::vector<ArchivedImage>& images, Sink& out,
                          Workspace& workspace) {
    for (const char* directory : {"blobs", "blobs/sha256"}) {
        out.write(tar_header(directory, Entry::directory({})));
    }
    std::set<Digest> written;
    std::vector<Descriptor> listed;
    Json entries = Json::array();
    for (const auto& [image, names] : images) {
        put_blobs(image, written, out, workspace);
        Json& entry =
            entries.emplace_back(Json{{"Config", member_for(image.manifest.config().digest)},
                                      {"RepoTags", nullptr},
                                      {"Layers", transformed(image.layers, [](const Layer& layer) {
                                           return member_for(layer.blob.digest);
                                       })}});
        for (const auto& [repository, selector] : names) {
            const std::string tag = selector.tag_or_latest();
            entry["RepoTags"].push_back(repository.familiar() + ":" + tag);
            listed.emplace_back(image.manifest.descriptor()).annotations = {
                {"io.containerd.image.name", repository.str() + ":" + tag},
                {"org.opencontainers.image.ref.name", tag}};
        }
        if (names.empty()) {
            listed.push_back(image.manifest.descriptor());
        }
    }
    put("oci-layout", compact_json({{"imageLayoutVersion", "1.0.0"}}), out);
    put("index.json",
        compact_json(
            {{"schemaVersion", 2}, {"mediaType", media_type::kOciIndex}, {"manifests", listed}}),
        out);
    put("manifest.json", compact_json(entries), out);
    out.write(tar_end());
}

}  // namespace graft
