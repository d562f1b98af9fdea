#include "store/intake.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "layers/codec/damage.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/index/compare_tree.hpp"
#include "layers/index/scan.hpp"
#include "registry/transfer.hpp"
#include "support/http/retry.hpp"
#include "support/text/strings.hpp"
#include "support/threads/pipeline.hpp"
#include "support/threads/tasks.hpp"
#include "support/time.hpp"

namespace graft {
namespace {

/// Lends a source to an adapter that wants to own one.
class BorrowedSource final : public ZeroCopySource {
public:
    explicit BorrowedSource(Source& source) : source_(&source) {}
    std::string_view lend(std::span<char> spare) override { return source_->lend(spare); }

private:
    Source* source_;
};

/// Receiving, inflating and unpacking each get a thread. Only a blob that did not arrive as its
/// digest says is `Damaged`, and so worth fetching again.
void index_blob(Source& blob, const Layer& layer, const std::optional<TreeFormat>& tree,
                const Store& store) {
    in_context("layer " + layer.blob.digest.brief(), [&] {
        ReadAhead received(blob);
        const auto scan = [&] {
            const SourcePtr inflated = decompress(std::make_unique<BorrowedSource>(received));
            ReadAhead tar(*inflated);
            index_and_unpack(tar, layer.diff_id, tree, store);
        };
        rewording_damage(scan, [&](const Error& error) {
            drain(received);
            return Error(ErrorKind::Failed, error.what(),
                         "it was published like this; use another image");
        });
        store.layers().note_proven({.blob = layer.blob.digest, .diff_id = layer.diff_id});
    });
}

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
    Preparation(const Layer& layer, const LayerNeeds& needs, Workspace& workspace)
        : layer_(&layer), needs_(&needs), workspace_(&workspace) {}

    void run() {
        if (needs_->destination != nullptr) {
            deliver(*needs_->destination);
        }
        if (must_read()) {
            const Claim claim = claim_layer("");
            if (must_read()) {
                with_refetches(workspace_->reporter(), [&] { read(); });
            }
        }
        note_use(*layer_, needs_->tree, store());
    }

private:
    [[nodiscard]] Claim claim_layer(const std::string& purpose) const {
        const Digest& digest = layer_->blob.digest;
        return store().claim(Digest::of(digest.hex() + purpose), digest.brief(),
                             workspace_->reporter());
    }

    void read() const {
        Reporter& reporter = workspace_->reporter();
        const Descriptor& blob = layer_->blob;
        const auto tree = missing_tree();
        const auto source =
            reporter.track(open_layer(*layer_, *workspace_),
                           (tree ? "unpack " : "index ") + blob.digest.brief(), blob.size);
        index_blob(*source, *layer_, tree, store());
        reporter.note("{} {} ({})", tree ? "unpacked" : "indexed", blob.digest.brief(),
                      format_size(blob.size));
    }

    [[nodiscard]] const Store& store() const { return workspace_->store(); }

    [[nodiscard]] std::optional<TreeFormat> missing_tree() const {
        const auto& tree = needs_->tree;
        return tree && !has_sound_tree(layer_->diff_id, *tree, store()) ? tree : std::nullopt;
    }

    /// A check must run on what the blob holds, whatever tree has the diff ID that it claims.
    [[nodiscard]] bool needs_proof() const {
        return (needs_->tree || needs_->proof) &&
               !store().layers().is_proven(
                   {.blob = layer_->blob.digest, .diff_id = layer_->diff_id});
    }

    [[nodiscard]] bool must_read() const {
        return missing_tree() || needs_proof() ||
               (needs_->proof &&
                !store().indexes().find(layer_->diff_id, IndexCache::Origin::Read)) ||
               (needs_->index && !store().indexes().find(layer_->diff_id));
    }

    void deliver(Repository& destination) {
        Reporter& reporter = workspace_->reporter();
        const Descriptor& blob = layer_->blob;
        const Placement placement =
            place_without_transfer(blob, *layer_->home, destination, reporter);
        if (placement == Placement::Absent) {
            // A job that needs only the files should not wait for an upload that yields none.
            const Claim claim = claim_layer(must_read() ? "" : destination.name());
            if (!destination.has_blob(blob)) {
                send_blob(blob, [&] { return open_for_sending(); }, destination, reporter);
            }
        } else if (placement == Placement::Present) {
            reporter.note("skipped {} ({}): {} has it", blob.digest.brief(), format_size(blob.size),
                          destination.name());
        }
    }

    SourcePtr open_for_sending() {
        SourcePtr blob = open_layer(*layer_, *workspace_);
        const bool required = must_read();
        if (!required && (!needs_->index_in_passing ||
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
    const LayerNeeds* needs_;
    Workspace* workspace_;
};

}  // namespace

Digest index_and_unpack(Source& tar, const std::optional<Digest>& expected,
                        const std::optional<TreeFormat>& tree, const Store& store) {
    const TempPath directory = TempPath::directory(store.scratch());
    std::optional<Unpacker> unpacker;
    if (tree) {
        unpacker.emplace(directory.path(), *tree);
    }
    const PackedIndex index = scan_layer(tar, store.scratch(), unpacker ? &*unpacker : nullptr);
    Digest diff_id = index.diff_id;
    if (expected && diff_id != *expected) {
        throw Error::damaged("its content has the diff ID {}, but the image's config says {}",
                             diff_id.str(), expected->str());
    }
    store.indexes().save(index, IndexCache::Origin::Read);
    if (tree) {
        store.trees().adopt(directory, diff_id, *tree);
    }
    return diff_id;
}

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

void note_use(const Layer& layer, const std::optional<TreeFormat>& tree, const Store& store) {
    Store::note_use(store.blobs().path_of(layer.blob.digest));
    for (const auto origin : {IndexCache::Origin::Read, IndexCache::Origin::Shared}) {
        Store::note_use(store.indexes().path_of(layer.diff_id, origin));
    }
    if (tree && has_sound_tree(layer.diff_id, *tree, store)) {
        Store::note_use(store.trees().path_of(layer.diff_id, *tree));
    }
}

void prepare_layers(const std::vector<Layer>& layers, const LayerNeeds& needs,
                    Workspace& workspace) {
    // The largest layers start first, since the slowest one decides when all are done.
    std::vector<Layer> queue = layers;
    const auto rank = [](const Layer& layer) {
        return std::tie(layer.blob.size, layer.blob.digest);
    };
    std::ranges::sort(queue, std::greater(), rank);
    const auto repeats = std::ranges::unique(queue, {}, rank);
    queue.erase(repeats.begin(), repeats.end());
    parallel_for(queue.size(), kParallelTransfers,
                 [&](std::size_t i) { Preparation(queue[i], needs, workspace).run(); });
}

SourcePtr open_layer(const Layer& layer, Workspace& workspace) {
    const BlobDirectory& blobs = workspace.store().blobs();
    return blobs.has(layer.blob) ? blobs.open(layer.blob) : layer.home->open_blob(layer.blob);
}

LayerReader reader_of(const Layer& layer, Workspace& workspace) {
    return LayerReader([layer, &workspace] {
        return decompress(workspace.reporter().track(
            open_layer(layer, workspace), "read " + layer.blob.digest.brief(), layer.blob.size));
    });
}

}  // namespace graft
