#include "store/shared_indexes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "registry/media_type.hpp"
#include "registry/transfer.hpp"
#include "store/intake.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::string_view kConfigType = "application/vnd.graft.index.config.v1+json";
constexpr std::string_view kIndexType = "application/vnd.graft.index.layer.v1+zstd";
constexpr const char* kDiffIdAnnotation = "graft.diff-id";

constexpr std::string_view kTagPrefix = "graft-index-";

std::string tag_for(const Digest& image) {
    return fmt::format("{}{}-{}", kTagPrefix, kIndexFormat, image.hex());
}

void fetch_index(const Digest& diff_id, const Descriptor& blob, Repository& repository,
                 Workspace& workspace) {
    const IndexCache& indexes = workspace.store().indexes();
    const Claim claim = workspace.store().claim(blob.digest, "an index", workspace.reporter());
    if (!indexes.find(diff_id)) {
        indexes.save(PackedIndex::read(*repository.open_blob(blob), diff_id),
                     IndexCache::Origin::Shared);
    }
}

}  // namespace

bool fetch_shared_indexes(const std::vector<Layer>& layers, Repository& repository,
                          const Digest& image, Workspace& workspace) {
    const IndexCache& indexes = workspace.store().indexes();
    std::set<Digest> missing = set_of(layers, &Layer::diff_id);
    std::erase_if(missing,
                  [&](const Digest& diff_id) { return indexes.find(diff_id).has_value(); });
    if (missing.empty() || !repository.is_registry()) {
        return missing.empty();
    }
    const auto ignore = [&](const Error& error) {
        workspace.reporter().warn("ignoring a shared index: {}", error.what());
    };
    std::optional<Manifest> shared;
    try {
        shared = repository.find_manifest({.tag = tag_for(image)});
    } catch (const Error& error) {
        ignore(error);
    }
    const std::size_t wanted = missing.size();
    std::vector<std::pair<Digest, Descriptor>> offers;
    for (Descriptor blob : shared ? shared->layers() : std::vector<Descriptor>()) {
        const auto diff_id = Digest::try_parse(blob.annotations[kDiffIdAnnotation]);
        if (diff_id && missing.erase(*diff_id) > 0) {
            offers.emplace_back(*diff_id, blob);
        }
    }
    std::atomic<std::size_t> fetched = 0;
    parallel_for(offers.size(), kParallelTransfers, [&](std::size_t i) {
        try {
            fetch_index(offers[i].first, offers[i].second, repository, workspace);
            ++fetched;
        } catch (const Error& error) {
            ignore(error);
        }
    });
    if (fetched > 0) {
        workspace.reporter().note("layer indexes: {} from {}", fetched.load(), repository.name());
    }
    return fetched == wanted;
}

bool gather_indexes(const Image& image, Workspace& workspace) {
    // A stored image's layers have homes in several places.
    std::set<Repository*> asked;
    return image.layers.empty() || std::ranges::any_of(image.layers, [&](const Layer& layer) {
               return asked.insert(layer.home.get()).second &&
                      fetch_shared_indexes(image.layers, *layer.home, image.digest(), workspace);
           });
}

void share_indexes(const Image& image, Repository& repository, Workspace& workspace) {
    const IndexCache& indexes = workspace.store().indexes();
    try {
        const std::string tag = tag_for(image.digest());
        if (!repository.is_registry() || image.layers.empty() || repository.resolve_tag(tag)) {
            return;
        }
        std::vector<std::pair<Digest, std::string>> packed;
        for (const Digest& diff_id : set_of(image.layers, &Layer::diff_id)) {
            if (!indexes.find(diff_id)) {
                return;  // the tag waits for a run that has them all
            }
            packed.emplace_back(diff_id, indexes.packed(diff_id));
        }
        std::vector<Descriptor> blobs(packed.size());
        parallel_for(packed.size(), kParallelTransfers, [&](std::size_t i) {
            blobs[i] = repository.put_bytes(kIndexType, packed[i].second);
            blobs[i].annotations[kDiffIdAnnotation] = packed[i].first.str();
        });
        const Descriptor config = repository.put_bytes(kConfigType, "{}");
        repository.put_manifest(Manifest::make(media_type::kOciManifest, config, blobs), tag);
    } catch (const Error& error) {
        workspace.reporter().warn("cannot share layer indexes: {}", error.what());
    }
}

IndexDigests indexes_on_trust(const Image& image, const Store& store) {
    IndexDigests trusted;
    for (const Digest& diff_id : set_of(image.layers, &Layer::diff_id)) {
        if (const auto index = store.indexes().find(diff_id, IndexCache::Origin::Shared)) {
            trusted[diff_id] = index->digest();
        }
    }
    return trusted;
}

IndexDigests indexes_shared_with(const Image& image, Repository& repository, Workspace& workspace) {
    const IndexCache& indexes = workspace.store().indexes();
    std::optional<Manifest> shared;
    try {
        if (repository.is_registry()) {
            shared = repository.find_manifest({.tag = tag_for(image.digest())});
        }
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::Throttled) {
            throw;  // any other answer means that the registry keeps no such tags
        }
    }
    IndexDigests trusted;
    for (Descriptor blob : shared ? shared->layers() : std::vector<Descriptor>()) {
        try {
            const Digest diff_id = Digest::parse(blob.annotations[kDiffIdAnnotation]);
            if (!path_exists(indexes.path_of(diff_id, IndexCache::Origin::Read)) ||
                Digest::of(indexes.packed(diff_id)) != blob.digest) {
                trusted[diff_id] = LayerIndex::unpack(repository.open_blob(blob), diff_id).digest();
            }
        } catch (const Error&) {
            // Ignored: no build can have used a damaged index.
        }
    }
    return trusted;
}

std::optional<Layer> find_false_index(const IndexDigests& trusted, const Image& image,
                                      Workspace& workspace) {
    std::vector<Layer> layers = image.layers;
    std::erase_if(layers, [&](const Layer& layer) { return !trusted.contains(layer.diff_id); });
    prepare_layers(layers, {.proof = true}, workspace);
    const auto found = std::ranges::find_if(layers, [&](const Layer& layer) {
        const auto own = workspace.store().indexes().find(layer.diff_id, IndexCache::Origin::Read);
        return !own || own->digest() != trusted.at(layer.diff_id);
    });
    return found == layers.end() ? std::nullopt : std::optional(*found);
}

std::optional<Digest> indexed_image(std::string_view tag) {
    const bool is_ours =
        consume_prefix(tag, kTagPrefix) && consume_number(tag) && consume_prefix(tag, "-");
    return is_ours ? Digest::try_parse_hex(tag) : std::nullopt;
}

}  // namespace graft
