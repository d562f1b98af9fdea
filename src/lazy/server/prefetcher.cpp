#include "lazy/server/prefetcher.hpp"

#include "support/vectors.hpp"

namespace graft {
namespace {

void try_to_prefetch(ServedLayer& layer, const SpanRun& run) {
    try {
        if (!layer.has_tree()) {
            layer.spans().prefetch(run.first, run.end);
        }
    } catch (const Error&) {
        // Ignored: the failure is a fault only if the container reads these spans.
    }
}

/// Finds the layer and the node that serve a path of a profile, which may be anybody's.
std::pair<ServedLayer*, NodeId> find_served(const std::string& name, const MergedView& view,
                                            const std::vector<ServedLayer*>& layers) {
    try {
        const ImagePath path = ImagePath::parse(name);
        if (const auto entry = view.lstat(path); entry && entry->type == EntryType::File) {
            const auto [origin, node] = view.origin(path);
            const auto table_of = [](ServedLayer* layer) -> const LayerFiles* {
                return &layer->inodes().files();
            };
            return {find_by(layers, origin, table_of).value_or(nullptr), node};
        }
    } catch (const Error&) {
        // Ignored: the name is no path of this image.
    }
    return {};
}

}  // namespace

void Prefetcher::follow(const AccessProfile& profile, const MergedView& view,
                        const std::vector<ServedLayer*>& layers,
                        const std::function<void()>& on_done) {
    std::map<ServedLayer*, std::vector<std::size_t>> spans;

    for (const FileUse& use : profile) {
        const auto [layer, file] = find_served(use.path, view, layers);
        if (layer == nullptr) {
            not_served_.push_back(use);
            continue;
        }
        for (const std::uint32_t block : use.blocks) {
            const SpanRun run = layer->spans_of(layer->locate(
                file, {.offset = block * kProfileBlockSize, .size = kProfileBlockSize}));
            for (std::size_t span = run.first; span < run.end; ++span) {
                if (foreseen_.emplace(layer, span).second) {
                    spans[layer].push_back(span);
                }
                if (visits_.empty() || visits_.back() != LayerSpan(layer, span)) {
                    visits_.emplace_back(layer, span);
                }
                visit_of_[{layer, file, block}] = visits_.size() - 1;
            }
        }
    }
    std::map<ServedLayer*, std::deque<SpanRun>> requests;
    for (const auto& [layer, wanted] : spans) {
        std::ranges::copy(group_into_requests(wanted), std::back_inserter(requests[layer]));
    }
    // The last task to let go of this pointer calls `on_done`.
    const std::shared_ptr<void> unfinished(nullptr, [on_done](void* /*null*/) { on_done(); });
    for (const auto& [layer, span] : visits_) {
        if (auto& queue = requests[layer];
            !queue.empty() && span >= queue.front().first && span < queue.front().end) {
            fetchers_.add([served = layer, run = queue.front(), unfinished] {
                try_to_prefetch(*served, run);
            });
            queue.pop_front();
        }
    }
}

void Prefetcher::note_read(ServedLayer& layer, NodeId file, const Extent& part) {
    FileReads& reads = record(layer, file, part);
    if (!layer.has_tree()) {
        fetch_ahead(reads, part);
        decode_ahead(reads, part);
        fetch_neighbours(layer, layer.spans_of(layer.locate(file, part)));
    }
}

AccessProfile Prefetcher::recorded() const {
    AccessProfile profile;
    for (std::size_t last = reads_.size(); const auto& [position, block] : blocks_in_order_) {
        if (std::exchange(last, position) != position) {
            const FileReads& reads = reads_[position];
            profile.push_back({.path = reads.layer->inodes().path_of(reads.file).str()});
        }
        profile.back().blocks.push_back(block);
    }
    return merged(profile, not_served_);
}

Prefetcher::FileReads& Prefetcher::record(ServedLayer& layer, NodeId file, const Extent& part) {
    constexpr std::size_t kMostRecorded = 200'000;
    if (reads_.size() == kMostRecorded) {  // starting afresh keeps the memory bounded
        reads_.clear();
        positions_.clear();
        seen_blocks_.clear();
        blocks_in_order_.clear();
    }
    const auto [found, is_new] = positions_.try_emplace({&layer, file}, reads_.size());
    if (is_new) {
        reads_.push_back({.layer = &layer, .file = file});
    }
    FileReads& reads = reads_[found->second];
    for (auto block = static_cast<std::uint32_t>(part.offset / kProfileBlockSize);
         block * kProfileBlockSize < part.end(); ++block) {
        if (seen_blocks_.size() < kMostRecorded &&
            seen_blocks_.emplace(found->second, block).second) {
            blocks_in_order_.emplace_back(found->second, block);
        }
    }
    return reads;
}

/// A read that no profile foresaw is likely to be followed by others nearby.
void Prefetcher::fetch_neighbours(ServedLayer& layer, const SpanRun& wanted) {
    for (std::size_t span = wanted.first; span < wanted.end; ++span) {
        if (foreseen_.emplace(&layer, span).second && !layer.spans().has(span)) {
            const std::size_t first = span - span % kSpansInARequest;
            const std::size_t end =
                std::min(first + kSpansInARequest, layer.spans().index().span_count());
            for (std::size_t neighbour = first; neighbour < end; ++neighbour) {
                if (foreseen_.emplace(&layer, neighbour).second) {
                    fetch_soon(layer, {.first = neighbour, .end = neighbour + 1});
                }
            }
        }
    }
}

/// A file that is read from end to end is fetched as far ahead as it has been read so far.
void Prefetcher::fetch_ahead(FileReads& reads, const Extent& part) {
    constexpr std::uint64_t kShortestStreak = 4 * kSpanSize;
    constexpr std::uint64_t kFurthestAhead = 64 * kSpanSize;
    if (part.offset != reads.streak.end()) {
        reads.streak = {.offset = part.offset};
        reads.requested_until = 0;
    }
    reads.streak.size += part.size;
    const std::uint64_t from = std::max(reads.requested_until, part.end());
    if (reads.streak.size >= kShortestStreak &&
        from - part.end() < std::min(reads.streak.size, kFurthestAhead)) {
        const Extent ahead{.offset = from, .size = kSpansInARequest * kSpanSize};
        const SpanRun run = reads.layer->spans_of(reads.layer->locate(reads.file, ahead));
        reads.requested_until = ahead.end();
        for (std::size_t span = run.first; span < run.end; ++span) {
            foreseen_.emplace(reads.layer, span);
        }
        fetch_soon(*reads.layer, run);
    }
}

void Prefetcher::fetch_soon(ServedLayer& layer, const SpanRun& run) {
    if (run.first < run.end) {
        fetchers_.add_urgent([&layer, run] { try_to_prefetch(layer, run); });
    }
}

/// A container reads one page after another, so without this a single core would do all the work.
void Prefetcher::decode_ahead(FileReads& reads, const Extent& part) {
    constexpr std::size_t kVisitsAhead = 24;
    ServedLayer* layer = reads.layer;
    if (const auto found = visit_of_.find({layer, reads.file, part.offset / kProfileBlockSize});
        found != visit_of_.end()) {
        const std::size_t last = std::min(found->second + kVisitsAhead, visits_.size() - 1);
        if (last_decoded_ < found->second || last_decoded_ > last + kVisitsAhead) {
            last_decoded_ = found->second;  // the container has left the profile's order
        }
        while (last_decoded_ < last) {
            decode_soon(visits_[++last_decoded_]);
        }
    } else if (reads.streak.size >= 2 * kSpanSize) {
        const SpanRun run = layer->spans_of(
            layer->locate(reads.file, {.offset = part.end(), .size = 2 * kSpanSize}));
        if (run.end > run.first &&
            std::exchange(reads.last_decoded_span, run.end - 1) != run.end - 1) {
            decode_soon({layer, run.end - 1});
        }
    }
}

void Prefetcher::decode_soon(const LayerSpan& span) {
    decoders_.add([span] {
        try {
            span.first->decode_if_fetched(span.second);
        } catch (const Error&) {
            // Ignored: the failure is a fault only if the container reads this span.
        }
    });
}

}  // namespace graft
