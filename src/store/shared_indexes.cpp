#include "store/shared_indexes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "registry/media_type.hpp"
#include "registry/referrers.hpp"
#include "store/intake.hpp"
#include "store/lazy/lazy_source.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::string_view kTableType = "application/vnd.graft.index.layer.v1+zstd";
constexpr std::string_view kSeekIndexType = "application/vnd.graft.index.seek.v2+zstd";
constexpr const char* kDiffIdAnnotation = "graft.diff-id";
constexpr const char* kBlobAnnotation = "graft.blob";
constexpr const char* kBaseDigestLabel = "org.opencontainers.image.base.digest";

constexpr std::string_view kTagPrefix = "graft-index-";
/// Indexes are small, so latency bounds their transfers.
constexpr std::size_t kParallelIndexes = 8;

std::string tag_for(const Digest& image, int format) {
    return fmt::format("{}{}-{}", kTagPrefix, format, image.hex());
}

std::optional<Descriptor> attached_indexes(const Digest& image, Repository& repository) {
    return find_by(find_referrers(image, repository), kSharedIndexesType,
                   &Descriptor::artifact_type);
}

/// The indexes that a repository has for one image.
struct Offer {
    std::map<Digest, Descriptor> tables;        // by diff ID
    std::map<Digest, Descriptor> seek_indexes;  // by blob

    static Offer find(const Digest& image, Repository& repository, bool takes_tables_alone) {
        auto shared = repository.find_manifest({.tag = tag_for(image, kSeekIndexFormat)});
        if (const auto attached = shared ? std::nullopt : attached_indexes(image, repository)) {
            shared = repository.find_manifest({.digest = attached->digest});
        }
        if (!shared && takes_tables_alone) {
            shared = repository.find_manifest({.tag = tag_for(image, kIndexFormat)});
        }
        Offer offer;
        for (Descriptor blob : shared ? shared->layers() : std::vector<Descriptor>()) {
            if (const auto diff_id = Digest::try_parse(blob.annotations[kDiffIdAnnotation])) {
                offer.tables.emplace(*diff_id, blob);
            } else if (const auto layer = Digest::try_parse(blob.annotations[kBlobAnnotation])) {
                offer.seek_indexes.emplace(*layer, blob);
            }
        }
        return offer;
    }
};

/// Takes what an offer has for the layer. Returns whether that was anything.
bool fetch_index(const Layer& layer, const Offer& offer, Repository& repository,
                 Workspace& workspace) {
    const Store& store = workspace.store();
    const auto table = offer.tables.find(layer.diff_id);
    const auto seek = offer.seek_indexes.find(layer.blob.digest);
    if (table == offer.tables.end()) {
        return false;
    }
    const Claim claim = store.claim(table->second.digest, "an index", workspace.reporter());
    std::optional<SeekIndex> index;
    if (seek != offer.seek_indexes.end()) {
        if (!store.seeks().find(layer, repository.name())) {
            store.seeks().save(layer.blob.digest, repository.name(),
                               read_all(*repository.open_blob(seek->second), kMaxSeekIndexSize));
        }
        index = store.seeks().find(layer, repository.name());
    }
    // A table that another repository shared gives way to the one that goes with the seek index.
    const auto present = store.indexes().digest_of(layer.diff_id);
    if (!present || (index && present != index->table &&
                     !store.indexes().find(layer.diff_id, IndexCache::Origin::Read))) {
        store.indexes().save(PackedIndex::read(*repository.open_blob(table->second), layer.diff_id),
                             IndexCache::Origin::Shared);
    }
    return !present || index;
}

std::vector<Layer> without_repeats(std::vector<Layer> layers) {
    const auto blob_of = [](const Layer& layer) { return layer.blob.digest; };
    std::ranges::sort(layers, {}, blob_of);
    layers.erase(std::ranges::unique(layers, {}, blob_of).begin(), layers.end());
    return layers;
}

/// Returns the blobs of the layer's index: its table and, in format 2, the rest.
std::vector<Descriptor> send_index(const Layer& layer, int format, Repository& repository,
                                   Workspace& workspace) {
    const Store& store = workspace.store();
    std::vector blobs{repository.put_bytes(kTableType, store.indexes().packed(layer.diff_id))};
    blobs.back().annotations[kDiffIdAnnotation] = layer.diff_id.str();
    if (const auto seek =
            format == kSeekIndexFormat ? find_seek_index(layer, workspace) : std::nullopt) {
        blobs.push_back(repository.put_bytes(kSeekIndexType, read_file(seek->path(store))));
        blobs.back().annotations[kBlobAnnotation] = layer.blob.digest.str();
        const Descriptor windows = seek->windows();
        if (windows.size > 0) {
            if (!repository.has_blob(windows) &&
                !(seek->sharer && repository.mount_blob(windows, *seek->sharer))) {
                repository.put_blob(windows, [&] { return seek->open_windows(store); });
            }
            blobs.push_back(windows);
        }
    }
    return blobs;
}

std::vector<Descriptor> send_index_blobs(const Image& image, int format, Repository& repository,
                                         Workspace& workspace) {
    const std::vector<Layer> layers = without_repeats(image.layers);
    std::vector<std::vector<Descriptor>> sent(layers.size());
    parallel_for(layers.size(), kParallelIndexes, [&](std::size_t i) {
        sent[i] = send_index(layers[i], format, repository, workspace);
    });
    std::vector<Descriptor> blobs;
    for (const std::vector<Descriptor>& each : sent) {
        append(blobs, each);
    }
    return blobs;
}

void send_indexes(const Image& image, int format, Repository& repository, Workspace& workspace) {
    const std::vector<Descriptor> blobs = send_index_blobs(image, format, repository, workspace);
    const Descriptor config = repository.put_bytes(kIndexConfigType, "{}");
    repository.put_manifest(Manifest::make(media_type::kOciManifest, config, blobs),
                            tag_for(image.digest(), format));
}

}  // namespace

IndexSearch::IndexSearch(const std::vector<Layer>& layers, Workspace& workspace)
    : lacking_(without_repeats(layers)), workspace_(&workspace) {
    drop_complete_layers();
}

void IndexSearch::look_in(Repository& repository, const Digest& image) {
    if (is_complete() || !repository.is_registry() ||
        !asked_.insert(repository.name() + image.str()).second) {
        return;
    }
    Reporter& reporter = workspace_->reporter();
    const auto ignoring_errors = [&](const auto& work) {
        try {
            work();
        } catch (const Error& error) {
            reporter.warn("ignoring a shared index: {}", error.what());
        }
    };
    Offer offer;
    ignoring_errors([&] { offer = Offer::find(image, repository, !has_tables()); });
    std::atomic<std::size_t> fetched = 0;
    parallel_for(lacking_.size(), kParallelIndexes, [&](std::size_t i) {
        ignoring_errors(
            [&] { fetched += fetch_index(lacking_[i], offer, repository, *workspace_) ? 1 : 0; });
    });
    if (fetched > 0) {
        reporter.note("layer indexes: {} from {}", fetched.load(), repository.name());
        drop_complete_layers();
    }
}

void IndexSearch::look_for(const Image& image) {
    // An image that was built here has no indexes in any registry, but its base may.
    const auto& labels = image.config.settings().labels;
    const auto base = labels.contains(kBaseDigestLabel)
                          ? Digest::try_parse(labels.at(kBaseDigestLabel))
                          : std::nullopt;
    const std::vector<RepositoryPtr> repositories = workspace_->lazy().trusted_for(image.layers);
    for (const Digest& digest : {image.digest(), base.value_or(image.digest())}) {
        for (const RepositoryPtr& repository : repositories) {
            look_in(*repository, digest);
        }
    }
}

bool IndexSearch::has_tables() const {
    return std::ranges::all_of(lacking_, [&](const Layer& layer) {
        return workspace_->store().indexes().digest_of(layer.diff_id).has_value();
    });
}

void IndexSearch::drop_complete_layers() {
    std::erase_if(lacking_, [&](const Layer& layer) {
        return find_seek_index(layer, *workspace_).has_value();
    });
}

bool gather_indexes(const Image& image, Workspace& workspace) {
    IndexSearch search(image.layers, workspace);
    search.look_for(image);
    return search.has_tables();
}

void share_indexes(const Image& image, Repository& repository, Workspace& workspace) {
    try {
        if (!repository.is_registry() || image.layers.empty() ||
            has_shared_indexes(image.digest(), repository)) {
            return;
        }
        const IndexSearch known(image.layers, workspace);
        // A registry resolves a digest as it does a tag, and Docker Hub counts neither as a pull.
        if (known.is_complete() && repository.resolve_tag(image.digest().str())) {
            attach_blobs(kSharedIndexesType,
                         send_index_blobs(image, kSeekIndexFormat, repository, workspace), {},
                         image.manifest, repository);
        } else if (known.is_complete()) {
            send_indexes(image, kSeekIndexFormat, repository, workspace);
        } else if (known.has_tables() &&
                   !repository.resolve_tag(tag_for(image.digest(), kIndexFormat))) {
            send_indexes(image, kIndexFormat, repository, workspace);
        }
    } catch (const Error& error) {
        workspace.reporter().warn("cannot share layer indexes: {}", error.what());
    }
}

std::string index_and_share(const Image& image, Repository& repository, Workspace& workspace) {
    repository.prove_writable();
    prepare_layers(image.layers, {.seek_index = true, .proof = true}, workspace);
    send_indexes(image, kSeekIndexFormat, repository, workspace);
    return tag_for(image.digest(), kSeekIndexFormat);
}

bool has_shared_indexes(const Digest& image, Repository& repository) {
    return repository.resolve_tag(tag_for(image, kSeekIndexFormat)) ||
           (repository.resolve_tag(image.str()) && attached_indexes(image, repository));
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
    Offer offer;
    try {
        if (repository.is_registry()) {
            offer = Offer::find(image.digest(), repository, true);
        }
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Transient || error.kind() == ErrorKind::Throttled) {
            throw;  // any other answer means that the registry keeps no such tags
        }
    }
    IndexDigests trusted;
    for (const auto& [diff_id, blob] : offer.tables) {
        try {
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
    const auto is_read_whole = [&](const Layer& layer) { return !workspace.lazy().recall(layer); };
    prepare_layers(filtered(layers, is_read_whole), {.proof = true}, workspace);
    const auto found = std::ranges::find_if(layers, [&](const Layer& layer) {
        return workspace.store().indexes().digest_of(layer.diff_id) != trusted.at(layer.diff_id);
    });
    return found == layers.end() ? std::nullopt : std::optional(*found);
}

std::optional<Digest> indexed_image(std::string_view tag) {
    const bool is_ours =
        consume_prefix(tag, kTagPrefix) && consume_number(tag) && consume_prefix(tag, "-");
    return is_ours ? Digest::try_parse_hex(tag) : std::nullopt;
}

}  // namespace graft
