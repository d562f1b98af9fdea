#include "store/indexing.hpp"

#include "layers/codec/damage.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/index/parallel_inflate.hpp"
#include "support/threads/pipeline.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

/// One thread hashes and unpacks what these inflate, and cannot keep up with more.
constexpr std::size_t kMostInflaters = 8;

/// Lends a source to an adapter that wants to own one.
class BorrowedSource final : public ZeroCopySource {
public:
    explicit BorrowedSource(Source& source) : source_(&source) {}
    std::string_view lend(std::span<char> spare) override { return source_->lend(spare); }

private:
    Source* source_;
};

}  // namespace

Indexing::Indexing(std::optional<TreeFormat> tree, const Store& store)
    : tree_(std::move(tree)),
      store_(&store),
      unpacked_(TempPath::directory(store.scratch())),
      windows_path_(store.scratch()),
      windows_(windows_path_.path()),
      checkpoints_(windows_) {}

Digest Indexing::scan(Source& tar) {
    std::optional<Unpacker> unpacker;
    if (tree_) {
        unpacker.emplace(unpacked_.path(), *tree_);
    }
    scanned_ = scan_layer(tar, checkpoints_, store_->scratch(), unpacker ? &*unpacker : nullptr);
    return scanned_.index.diff_id;
}

void Indexing::commit(const Digest& blob, std::uint64_t blob_size) {
    SeekIndex& seek = scanned_.seek;
    seek.blob = blob;
    seek.windows = Digest::of(*InputFile(windows_path_.path()).open());
    seek.codec = checkpoints_.codec();
    seek.checkpoints = checkpoints_.finish(blob_size);
    store_->indexes().save(scanned_.index, IndexCache::Origin::Read);
    store_->seeks().save_own(seek, windows_path_);
    if (tree_) {
        store_->trees().adopt(unpacked_, seek.diff_id, *tree_);
    }
    store_->layers().note_proven({.blob = blob, .diff_id = seek.diff_id});
}

void index_blob(Source& blob, const Layer& layer, const std::optional<TreeFormat>& tree,
                const Store& store, const TrustedSeekIndex* guide) {
    in_context("layer " + layer.blob.digest.brief(), [&] {
        ReadAhead received(blob);
        Indexing indexing(tree, store);
        const auto scan = [&] {
            const SourcePtr windows = guide != nullptr ? guide->open_windows(store) : nullptr;
            const SourcePtr inflated =
                guide != nullptr ? inflate_in_parallel(received, guide->index, *windows,
                                                       std::min(cpu_count(), kMostInflaters),
                                                       indexing.checkpoints())
                                 : decompress(std::make_unique<BorrowedSource>(received),
                                              &indexing.checkpoints());
            ReadAhead tar(*inflated);
            if (const Digest diff_id = indexing.scan(tar); diff_id != layer.diff_id) {
                throw Error::damaged(
                    "its content has the diff ID {}, but the image's config says {}", diff_id.str(),
                    layer.diff_id.str());
            }
        };
        rewording_damage(scan, [&](const Error& error) {
            if (guide != nullptr) {
                return error;
            }
            drain(received);
            return Error(ErrorKind::Unsound, error.what(),
                         "it was published like this; use another image");
        });
        indexing.commit(layer.blob.digest, layer.blob.size);
    });
}

}  // namespace graft
