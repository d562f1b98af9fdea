#pragma once

#include <condition_variable>
#include <set>

#include "store/workspace.hpp"

namespace graft {

/// Hears of a lazy reader's use of the network, on any thread.
class FetchObserver : NonMovable {
public:
    virtual ~FetchObserver() = default;

    virtual void fetched(std::uint64_t bytes) = 0;
    /// A reader is held up by the network. Waits may overlap.
    virtual void wait_began() = 0;
    virtual void wait_ended() = 0;
};

/// A blob in numbered pieces, each of which is fetched once and then kept in the store. Nothing is
/// verified here, so the reader must verify a piece each time, and no crash can make one wrong.
/// Safe to use from several threads.
class BlobPieces : NonMovable {
public:
    /// `whole` is where the host would have all of the blob. Each piece starts at or before the end
    /// of the one before it. The observer may be null.
    BlobPieces(Descriptor blob, const fs::path& whole, RepositoryPtr home,
               std::vector<Extent> pieces, Workspace& workspace, FetchObserver* observer);

    /// Whether `get` would need no network.
    [[nodiscard]] bool has(std::size_t piece) const;
    std::string get(std::size_t piece);
    /// Gets those of the pieces from `first` up to `end` that nobody else is getting, with one
    /// request for each unbroken run.
    void prefetch(std::size_t first, std::size_t end);
    void discard(std::size_t piece) const;

private:
    [[nodiscard]] fs::path path_of(std::size_t piece) const;
    /// The caller has put the pieces into `fetching_`, from which this takes them again.
    std::string fetch(std::size_t first, std::size_t end);
    std::string download(const Extent& run);
    void keep(std::size_t piece, std::string_view bytes) const;

    Descriptor blob_;
    std::optional<InputFile> whole_;
    RepositoryPtr home_;
    std::vector<Extent> pieces_;
    fs::path directory_;
    Reporter* reporter_;
    FetchObserver* observer_;

    std::mutex mutex_;
    std::condition_variable fetch_ended_;
    std::set<std::size_t> fetching_;
    /// The kernel repeats a read that failed, so a failure is repeated for a while with no new
    /// wait.
    std::optional<Error> failure_;
    std::chrono::steady_clock::time_point failed_at_;
};

}  // namespace graft
