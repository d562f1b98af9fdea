#pragma once

#include "layers/files/merged_view.hpp"
#include "lazy/access_profile.hpp"
#include "lazy/server/served_layer.hpp"
#include "support/threads/tasks.hpp"
#include "support/threads/work_queue.hpp"

namespace graft {

/// Fetches and decodes what a container will probably read next, and records what it did read. A
/// read never queues behind this: it fetches its span itself, unless that is on its way. Use it on
/// one thread.
class Prefetcher : NonMovable {
public:
    /// `view` has the served layers' tables among others. `on_done` is called, on any thread, when
    /// all that the profile names has been tried.
    void follow(const AccessProfile& profile, const MergedView& view,
                const std::vector<ServedLayer*>& layers, const std::function<void()>& on_done);

    void note_read(ServedLayer& layer, NodeId file, const Extent& part);

    /// What was read, and then what the followed profile had about files that are not served here.
    [[nodiscard]] AccessProfile recorded() const;
    [[nodiscard]] bool is_idle() const { return fetchers_.is_idle(); }

private:
    using LayerSpan = std::pair<ServedLayer*, std::size_t>;

    struct FileReads {
        ServedLayer* layer = nullptr;
        NodeId file = 0;

        /// The latest unbroken run of reads, and how far ahead of it the file has been requested.
        Extent streak;
        std::uint64_t requested_until = 0;
        std::size_t last_decoded_span = 0;
    };

    FileReads& record(ServedLayer& layer, NodeId file, const Extent& part);
    void fetch_neighbours(ServedLayer& layer, const SpanRun& wanted);
    void fetch_ahead(FileReads& reads, const Extent& part);
    void fetch_soon(ServedLayer& layer, const SpanRun& run);
    void decode_ahead(FileReads& reads, const Extent& part);
    void decode_soon(const LayerSpan& span);

    std::vector<FileReads> reads_;
    std::map<std::pair<const ServedLayer*, NodeId>, std::size_t> positions_;
    /// A block is named by its file's position in `reads_`, and its number.
    std::set<std::pair<std::size_t, std::uint32_t>> seen_blocks_;
    std::vector<std::pair<std::size_t, std::uint32_t>> blocks_in_order_;
    /// The spans in the order in which the profile visits them, some of them many times.
    std::vector<LayerSpan> visits_;
    /// The visit of each of the profile's blocks, and the last visit that was given to the
    /// decoders.
    std::map<std::tuple<const ServedLayer*, NodeId, std::uint64_t>, std::size_t> visit_of_;
    std::size_t last_decoded_ = 0;
    /// The spans that have been given to the fetchers.
    std::set<LayerSpan> foreseen_;
    AccessProfile not_served_;
    WorkQueue fetchers_{kPrefetchConnections};
    WorkQueue decoders_{std::min<std::size_t>(cpu_count(), 4)};
};

}  // namespace graft
