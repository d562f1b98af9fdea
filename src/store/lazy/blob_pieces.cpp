#include "store/lazy/blob_pieces.hpp"

#include "support/http/retry.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr std::chrono::seconds kFailureStands{10};

class ObservedWait : NonMovable {
public:
    explicit ObservedWait(FetchObserver* observer) : observer_(observer) {
        if (observer_ != nullptr) {
            observer_->wait_began();
        }
    }
    ~ObservedWait() {
        if (observer_ != nullptr) {
            observer_->wait_ended();
        }
    }

private:
    FetchObserver* observer_;
};

}  // namespace

BlobPieces::BlobPieces(Descriptor blob, const fs::path& whole, RepositoryPtr home,
                       std::vector<Extent> pieces, Workspace& workspace, FetchObserver* observer)
    : blob_(std::move(blob)),
      whole_(path_exists(whole) ? std::optional(InputFile(whole)) : std::nullopt),
      home_(std::move(home)),
      pieces_(std::move(pieces)),
      directory_(workspace.store().spans_of(blob_.digest)),
      reporter_(&workspace.reporter()),
      observer_(observer) {
    Store::note_use(directory_);
}

bool BlobPieces::has(std::size_t piece) const {
    return whole_ || pieces_[piece].size == 0 || path_exists(path_of(piece));
}

std::string BlobPieces::get(std::size_t piece) {
    if (whole_ || pieces_[piece].size == 0) {
        return whole_ ? whole_->read_at(pieces_[piece].offset, pieces_[piece].size) : "";
    }
    if (auto kept = try_read_file(path_of(piece))) {
        return *std::move(kept);
    }
    const ObservedWait wait(observer_);
    std::unique_lock lock(mutex_);
    while (!fetch_ended_.wait_for(lock, kWaitSlice, [&] { return !fetching_.contains(piece); })) {
        throw_if_cancelled();
    }
    if (auto kept = try_read_file(path_of(piece))) {
        return *std::move(kept);
    }
    if (failure_ && std::chrono::steady_clock::now() - failed_at_ < kFailureStands) {
        throw Error(*failure_);
    }
    fetching_.insert(piece);
    lock.unlock();
    try {
        return fetch(piece, piece + 1);
    } catch (const Error& error) {
        lock.lock();
        failure_ = error;
        failed_at_ = std::chrono::steady_clock::now();
        throw;
    }
}

void BlobPieces::prefetch(std::size_t first, std::size_t end) {
    while (first < end) {
        std::size_t run_end = first;
        for (const std::scoped_lock lock(mutex_);
             run_end < end && !has(run_end) && fetching_.insert(run_end).second;) {
            ++run_end;
        }
        if (run_end > first) {
            fetch(first, run_end);
        }
        first = run_end + 1;
    }
}

void BlobPieces::discard(std::size_t piece) const {
    remove_tree(path_of(piece));
}

/// Two indexes of one blob may cut it differently, so a piece is named by its bytes.
fs::path BlobPieces::path_of(std::size_t piece) const {
    return directory_ / fmt::format("{}-{}", pieces_[piece].offset, pieces_[piece].end());
}

std::string BlobPieces::fetch(std::size_t first, std::size_t end) {
    const Extent run{.offset = pieces_[first].offset,
                     .size = pieces_[end - 1].end() - pieces_[first].offset};
    const auto release = [&] {
        const std::scoped_lock lock(mutex_);
        fetching_.erase(fetching_.lower_bound(first), fetching_.lower_bound(end));
        fetch_ended_.notify_all();
    };
    try {
        std::string bytes = download(run);
        if (observer_ != nullptr) {
            observer_->fetched(bytes.size());
        }
        for (std::size_t piece = first; piece < end && bytes.size() == run.size; ++piece) {
            keep(piece, std::string_view(bytes).substr(pieces_[piece].offset - run.offset,
                                                       pieces_[piece].size));
        }
        release();
        return bytes;
    } catch (...) {
        release();
        throw;
    }
}

std::string BlobPieces::download(const Extent& run) {
    const auto attempt = [&] {
        if (auto bytes = home_->read_range(blob_, run)) {
            return *std::move(bytes);
        }
        throw Error::transient("{} did not send the range that was asked for", home_->name());
    };
    return with_refetches(*reporter_, attempt);
}

void BlobPieces::keep(std::size_t piece, std::string_view bytes) const {
    try {
        make_directories(directory_);
        replace_file(path_of(piece), bytes, Durability::Cache, 0600);
    } catch (const Error&) {
        // Ignored: on a full disk, the piece is fetched again when it is next needed.
    }
}

}  // namespace graft
