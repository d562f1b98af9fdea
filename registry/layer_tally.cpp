#include "registry/layer_tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "registry/media_type.hpp"
#include "support/text/strings.hpp"

namespace graft {

LayerTally::LayerTally(Reporter& reporter, std::string subject,
                       const std::vector<Descriptor>& expected)
    : reporter_(&reporter), subject_(std::move(subject)) {
    for (const Descriptor& blob : expected) {
        shares_[blob.digest].size = blob.size;
    }
}

SourcePtr LayerTally::track(SourcePtr source, const Descriptor& blob, std::string_view action) {
    const std::scoped_lock lock(mutex_);
    const auto found = shares_.find(blob.digest);
    if (found == shares_.end()) {
        return reporter_->track(std::move(source),
                                fmt::format("{} {}", action, blob.digest.brief()), blob.size);
    }
    if (!bar_) {
        bar_ = reporter_->begin(titled(fmt::format("{} layers", action)), 0);
        for (const auto& [digest, share] : shares_) {
            bar_->total += share.size;
        }
    }
    Share& share = found->second;
    share.is_begun = true;
    bar_->done -= std::exchange(share.read, 0);  // a second attempt starts from the beginning
    return source_from([this, &share, source = std::move(source)](std::span<char> buffer) {
        const std::size_t bytes = source->read(buffer);
        advance(share, bytes);
        return bytes;
    });
}

void LayerTally::advance(Share& share, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    share.read += bytes;
    if (bar_) {
        bar_->done += bytes;
    }
}

void LayerTally::settle(const Descriptor& blob) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = shares_.find(blob.digest);
        found != shares_.end() && !found->second.is_begun) {
        if (bar_) {
            bar_->total -= found->second.size;
        }
        shares_.erase(found);
    }
}

void LayerTally::count(const Descriptor& blob, const std::string& fate) {
    if (media_type::oci_layer(blob.media_type).empty()) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(fates_, fate, &Fate::words);
    Fate& same = known != fates_.end() ? *known : fates_.emplace_back(Fate{.words = fate});
    ++same.layers;
    same.bytes += blob.size;
}

void LayerTally::finish() {
    const std::scoped_lock lock(mutex_);
    bar_.reset();
    std::ranges::sort(fates_, {}, &Fate::words);  // the threads come in no fixed order
    Strings phrases;
    for (const Fate& fate : std::exchange(fates_, {})) {
        phrases.push_back(fmt::format("{} layer{} ({}) {}", fate.layers,
                                      fate.layers == 1 ? "" : "s", format_size(fate.bytes),
                                      fate.words));
    }
    if (!phrases.empty()) {
        reporter_->note(titled(join(phrases, ", ")));
    }
}

std::string LayerTally::titled(std::string_view text) const {
    return subject_.empty() ? std::string(text) : fmt::format("{}: {}", subject_, text);
}

}  // namespace graft
