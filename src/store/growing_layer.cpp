#include "store/growing_layer.hpp"

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

void GrowingLayer::grow(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    size_ += count;
    changed_.notify_all();
}

void GrowingLayer::finish(const std::optional<Layer>& layer) {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    layer_ = layer;
    changed_.notify_all();
}

std::optional<Layer> GrowingLayer::finished() const {
    const std::scoped_lock lock(mutex_);
    return layer_;
}

std::optional<Layer> GrowingLayer::await() const {
    await_more_than(UINT64_MAX);
    return finished();
}

SourcePtr GrowingLayer::follow() const {
    return source_from([this, hash = std::make_unique<Sha256>(),
                        offset = std::uint64_t{0}](std::span<char> buffer) mutable -> std::size_t {
        if (!hash) {
            return 0;
        }
        const std::size_t count =
            blob_.open(offset, await_more_than(offset) - offset)->read(buffer);
        hash->write({buffer.data(), count});
        offset += count;
        if (count == 0) {
            const Digest digest = std::exchange(hash, nullptr)->finish();
            if (const auto whole = finished(); !whole || digest != whole->blob.digest) {
                throw Error::damaged("a new layer was not written whole");
            }
        }
        return count;
    });
}

std::uint64_t GrowingLayer::await_more_than(std::uint64_t seen) const {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kWaitSlice, [&] { return size_ > seen || has_ended_; })) {
        throw_if_cancelled();
    }
    return size_;
}

}  // namespace graft
