#pragma once

#include "store/lazy/blob_pieces.hpp"
#include "store/lazy/lazy_source.hpp"

namespace graft {

/// The most spans that one request fetches. A reader of any of them waits for them all.
inline constexpr std::size_t kSpansInARequest = 4;
/// At 25 MB/s each, these connections fill 1.6 Gbit/s.
inline constexpr std::size_t kPrefetchConnections = 8;

/// A layer's tar, by spans that are fetched when they are first needed. Safe to use from several
/// threads.
class LazyLayer : NonMovable {
public:
    /// The observer may be null.
    LazyLayer(const LazySource& source, Workspace& workspace, FetchObserver* observer);

    [[nodiscard]] const SeekIndex& index() const { return found_.index; }
    /// Whether `read` would need no network.
    [[nodiscard]] bool has(std::size_t span) const;
    /// Returns the span's part of the tar, verified.
    std::string read(std::size_t span);
    /// Fetches the spans from `first` up to `end` into the store.
    void prefetch(std::size_t first, std::size_t end);

    /// Does what a `LayerReader` does, and fetches all that it needs in parallel first.
    void read_members(std::span<const std::uint32_t> positions, const ContentVisitor& visit);
    /// Lists the spans that hold the members, in order.
    [[nodiscard]] std::vector<std::size_t> spans_of(std::span<const std::uint32_t> positions) const;

private:
    [[nodiscard]] bool has_window(std::size_t span) const;

    TrustedSeekIndex found_;
    fs::path index_path_;
    Reporter* reporter_;
    BlobPieces spans_;
    BlobPieces windows_;
};

/// Spans from `first` up to `end`.
struct SpanRun {
    std::size_t first = 0;
    std::size_t end = 0;
};

/// Groups neighbours into requests. Each request comes where the first of its spans does.
std::vector<SpanRun> group_into_requests(const std::vector<std::size_t>& spans);

}  // namespace graft
