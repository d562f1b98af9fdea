#include "build/file_dates.hpp"

#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr UnixTime kClockSlack = 86'400;

UnixTime newest_time_in(const ImagePath& directory, const MergedView& files) {
    UnixTime newest = 0;
    for (std::vector pending{files.confined_to(directory).root()}; !pending.empty();) {
        const MergedView::Found found = std::move(pending.back());
        pending.pop_back();
        for (MergedView::Found& child : found.children()) {
            if (const Entry entry = child.entry(); entry.type == EntryType::File) {
                newest = std::max(newest, entry.mtime);
            } else if (entry.is_directory()) {
                pending.push_back(std::move(child));
            }
        }
    }
    return newest;
}

}  // namespace

FileDates::FileDates(const ImageConfig& start)
    : horizon_(std::max(now(), parse_rfc3339(start.created()).value_or(0)) + kClockSlack) {}

void FileDates::apply(ChangeSet& changes, const MergedView& finished,
                      const std::optional<ImagePath>& destination) {
    constexpr UnixTime kLastInAZip = 4'354'732'800;          // 2107-12-31
    const MergedView::Stack layers = finished.root().stack;  // top first
    for (; layers_seen_ < layers.size(); ++layers_seen_) {
        layers[layers.size() - 1 - layers_seen_].layer->for_each_file_time([&](UnixTime time) {
            has_future_files_ = has_future_files_ || time > horizon_;
            next_ = time > horizon_ ? next_ : std::max(next_, time + 1);
        });
    }
    UnixTime date = next_;
    if (has_future_files_ && destination) {
        const ImagePath directory =
            changes.view().is_directory(*destination) ? *destination : destination->parent();
        if (!directory.is_root()) {
            date = std::max(date,
                            std::min(newest_time_in(directory, changes.lower()), kLastInAZip) + 1);
        }
    }
    // A file that keeps its time, as from another stage, may be built from the next step's files.
    changes.own_files().for_each_file_time([&](UnixTime time) {
        next_ = time == kNewFileTime || time > horizon_ ? next_ : std::max(next_, time + 1);
    });
    if (const auto given = changes.date_files(date); given && *given <= horizon_) {
        latest_given_ = *given;
        next_ = std::max(next_, *given);
    }
}

void FileDates::note_dated(const LayerFiles& layer) {
    layer.for_each_file_time([&](UnixTime time) {
        if (time <= horizon_) {
            latest_given_ = std::max(latest_given_, time);
            next_ = std::max(next_, time);
        }
    });
}

void FileDates::await() const {
    using std::chrono::milliseconds;
    constexpr milliseconds kLongestWait{10'000};
    constexpr milliseconds kTick{10};  // a file system's clock lags by up to this
    const milliseconds ahead = milliseconds(latest_given_ * 1000 - now_in_milliseconds()) + kTick;
    if (ahead <= kLongestWait) {
        cancellable_sleep(ahead);
    }
}

}  // namespace graft
