#include "store/intake.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "layers/codec/decompress.hpp"
#include "layers/index/compare_tree.hpp"
#include "registry/transfer.hpp"
#include "store/indexing.hpp"
#include "store/lazy/lazy_layer.hpp"
#include "support/http/retry.hpp"
#include "support/threads/pipeline.hpp"
#include "support/threads/tasks.hpp"
#include "support/time.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Gives a copy of a blob to `consumer` as it is read.
class ObservedBlob final : public Source {
public:
    ObservedBlob(SourcePtr blob, std::uint64_t size, std::function<void(Source&)> consumer)
        : blob_(std::move(blob)), remaining_(size), observer_(std::move(consumer)) {}

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = blob_->read(buffer);
        observer_.write({buffer.data(), count});
        remaining_ -= count;
        if (count > 0 && remaining_ == 0) {  // an uploader that knows the size reads no further
            observer_.finish();
        }
        return count;
    }

private:
    SourcePtr blob_;
    std::uint64_t remaining_;
    BackgroundSink observer_;
};

class Preparation {
public:
    Preparation(const Layer& layer, LayerNeeds needs, LayerTally& tally, Workspace& workspace)
        : layer_(&layer), needs_(std::move(needs)), tally_(&tally), workspace_(&workspace) {}

    void run() {
        if (needs_.tree && needs_.may_be_lazy && !needs_.proof &&
            source_unless_unpacked(*layer_, *needs_.tree, *workspace_)) {
            needs_.tree.reset();
        }
        if (needs_.destination != nullptr) {
            deliver(*needs_.destination);
        }
        if (must_read()) {
            const Claim claim = claim_layer("");
            if (must_read()) {
                read_in_any_way();
            }
        }
        note_use(*layer_, needs_.tree, store());
        tally_->settle(layer_->blob);
    }

private:
    [[nodiscard]] Claim claim_layer(const std::string& purpose) const {
        const Digest& digest = layer_->blob.digest;
        return store().claim(Digest::of(digest.hex() + purpose), digest.brief(),
                             workspace_->reporter());
    }

    void read_in_any_way() const {
        try {
            if (const auto guide = find_guide()) {
                read(&*guide);
                return;
            }
        } catch (const Error& error) {
            workspace_->reporter().note("{}; reading it again without its checkpoints",
                                        error.what());
        }
        with_refetches(workspace_->reporter(), [&] { read(nullptr); });
    }

    [[nodiscard]] std::optional<TrustedSeekIndex> find_guide() const {
        constexpr std::uint64_t kWorthThreads = 16 * kMiB;
        auto found = layer_->blob.size < kWorthThreads ? std::nullopt
                                                       : find_seek_index(*layer_, *workspace_);
        return found && found->index.codec == Codec::Gzip && !found->index.obstacle()
                   ? std::move(found)
                   : std::nullopt;
    }

    void read(const TrustedSeekIndex* guide) const {
        const Descriptor& blob = layer_->blob;
        const auto tree = missing_tree();
        const auto source =
            tally_->track(open_layer(*layer_, *workspace_), blob, tree ? "unpack" : "read");
        index_blob(*source, *layer_, tree, store(), guide);
        if (tree) {
            remove_at_once(store().spans_of(blob.digest), store().scratch());
        }
        tally_->count(blob, tree ? "unpacked" : "read and indexed");
    }

    [[nodiscard]] const Store& store() const { return workspace_->store(); }

    [[nodiscard]] std::optional<TreeFormat> missing_tree() const {
        const auto& tree = needs_.tree;
        return tree && !has_sound_tree(layer_->diff_id, *tree, store()) ? tree : std::nullopt;
    }

    /// A check must run on what the blob holds, whatever tree has the diff ID that it claims.
    [[nodiscard]] bool needs_proof() const {
        return (needs_.tree || needs_.proof) &&
               !store().layers().is_proven(
                   {.blob = layer_->blob.digest, .diff_id = layer_->diff_id});
    }

    [[nodiscard]] bool lacks_seek_index() const {
        const auto found = find_seek_index(*layer_, *workspace_);
        return !found || (needs_.proof && found->sharer);
    }

    [[nodiscard]] bool must_read() const {
        return missing_tree() || needs_proof() ||
               (needs_.proof &&
                !store().indexes().find(layer_->diff_id, IndexCache::Origin::Read)) ||
               (needs_.index && !store().indexes().digest_of(layer_->diff_id)) ||
               (needs_.seek_index && lacks_seek_index());
    }

    void deliver(Repository& destination) {
        const Descriptor& blob = layer_->blob;
        const Placement placement =
            place_without_transfer(blob, *layer_->home, destination, *tally_);
        if (placement == Placement::Absent) {
            // The upload has a claim of its own, since it ends later than the reading that it
            // feeds.
            const Claim upload = claim_layer(destination.name());
            // A job that needs only the files should not wait for an upload that yields none.
            const auto reading = must_read() ? std::optional(claim_layer("")) : std::nullopt;
            if (!destination.has_blob(blob)) {
                send_blob(blob, [&] { return open_for_sending(); }, destination, *tally_);
            }
        } else if (placement == Placement::Present) {
            tally_->count(blob, "already in " + destination.name());
        }
    }

    SourcePtr open_for_sending() {
        SourcePtr blob = open_layer(*layer_, *workspace_);
        const bool required = must_read();
        if (!required && (!needs_.index_in_passing ||
                          store().indexes().find(layer_->diff_id, IndexCache::Origin::Read))) {
            return blob;
        }
        const auto index_copy = [this, required](Source& copy) {
            try {
                index_blob(copy, *layer_, missing_tree(), store());
            } catch (const Error& error) {
                if (required) {
                    throw;
                }
                workspace_->reporter().warn("cannot index {}", error.what());
            }
        };
        return std::make_unique<ObservedBlob>(std::move(blob), layer_->blob.size, index_copy);
    }

    const Layer* layer_;
    LayerNeeds needs_;
    LayerTally* tally_;
    Workspace* workspace_;
};

}  // namespace

bool has_sound_tree(const Digest& diff_id, const TreeFormat& format, const Store& store) {
    const fs::path tree = store.trees().path_of(diff_id, format);
    const auto is_in_doubt = [&] {
        struct stat status{};
        return stat(tree.c_str(), &status) == 0 && status.st_mtime < boot_time();
    };
    if (is_in_doubt()) {
        const FileLock lock(store.home() / "trees" / format.id_mapping, FileLock::Mode::Exclusive);
        if (is_in_doubt()) {
            const auto index = store.indexes().find(diff_id, IndexCache::Origin::Read);
            if (!index || first_difference(*index, tree)) {
                remove_at_once(tree, store.scratch());
            }
            Store::note_use(tree);
        }
    }
    return store.trees().has(diff_id, format);
}

bool is_unpacked(const Layer& layer, const TreeFormat& format, const Store& store) {
    return has_sound_tree(layer.diff_id, format, store) &&
           store.layers().is_proven({.blob = layer.blob.digest, .diff_id = layer.diff_id});
}

std::optional<LazySource> source_unless_unpacked(const Layer& layer, const TreeFormat& format,
                                                 Workspace& workspace) {
    return is_unpacked(layer, format, workspace.store()) ? std::nullopt
                                                         : source_to_serve(layer, workspace);
}

void note_use(const Layer& layer, const std::optional<TreeFormat>& tree, const Store& store) {
    Store::note_use(store.blobs().path_of(layer.blob.digest));
    Store::note_use(store.seeks().directory_of(layer.blob.digest));
    for (const auto origin : {IndexCache::Origin::Read, IndexCache::Origin::Shared}) {
        Store::note_use(store.indexes().path_of(layer.diff_id, origin));
    }
    if (tree && has_sound_tree(layer.diff_id, *tree, store)) {
        Store::note_use(store.trees().path_of(layer.diff_id, *tree));
    }
}

void prepare_layers(const std::vector<Layer>& layers, const LayerNeeds& needs, Workspace& workspace,
                    std::string subject) {
    // The largest layers start first, since the slowest one decides when all are done.
    std::vector<Layer> queue = layers;
    const auto rank = [](const Layer& layer) {
        return std::tie(layer.blob.size, layer.blob.digest);
    };
    std::ranges::sort(queue, std::greater(), rank);
    const auto repeats = std::ranges::unique(queue, {}, rank);
    queue.erase(repeats.begin(), repeats.end());
    LayerTally tally(workspace.reporter(), std::move(subject), transformed(queue, &Layer::blob));
    parallel_for(queue.size(), kParallelTransfers,
                 [&](std::size_t i) { Preparation(queue[i], needs, tally, workspace).run(); });
    tally.finish();
}

SourcePtr open_layer(const Layer& layer, Workspace& workspace) {
    const BlobDirectory& blobs = workspace.store().blobs();
    return blobs.has(layer.blob) ? blobs.open(layer.blob) : layer.home->open_blob(layer.blob);
}

LayerReader reader_of(const Layer& layer, Workspace& workspace) {
    const LayerReader whole = whole_tar_reader([layer, &workspace] {
        return decompress(workspace.reporter().track(
            open_layer(layer, workspace), "read " + layer.blob.digest.brief(), layer.blob.size));
    });
    return [layer, whole, &workspace](std::span<const std::uint32_t> positions,
                                      const ContentVisitor& visit) {
        if (const auto source = lazy_source_of(layer, workspace)) {
            // Spans are kept on disk, which is not worth it for most of a layer.
            if (LazyLayer lazy(*source, workspace, nullptr);
                2 * lazy.spans_of(positions).size() <= lazy.index().span_count()) {
                lazy.read_members(positions, visit);
                return;
            }
        }
        whole(positions, visit);
    };
}

}  // namespace graft
