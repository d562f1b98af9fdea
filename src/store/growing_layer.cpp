#include "store/growing_layer.hpp"

#include "support/error.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

class GrowingLayer::Follower final : public Source {
public:
    explicit Follower(const GrowingLayer& layer) : layer_(&layer) {}

    std::size_t read(std::span<char> buffer) override {
        if (has_ended_) {
            return 0;
        }
        const std::uint64_t size = layer_->await_more_than(offset_);
        const std::size_t count = layer_->blob_.open(offset_, size - offset_)->read(buffer);
        hash_.write({buffer.data(), count});
        offset_ += count;
        has_ended_ = count == 0;
        if (has_ended_) {
            if (const auto whole = layer_->finished();
                !whole || hash_.finish() != whole->blob.digest) {
                throw Error(ErrorKind::Damaged, "a new layer was not written whole");
            }
        }
        return count;
    }

private:
    const GrowingLayer* layer_;
    Sha256 hash_;
    std::uint64_t offset_ = 0;
    bool has_ended_ = false;
};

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
    return std::make_unique<Follower>(*this);
}

std::uint64_t GrowingLayer::await_more_than(std::uint64_t seen) const {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kWaitSlice, [&] { return size_ > seen || has_ended_; })) {
        throw_if_cancelled();
    }
    return size_;
}

}  // namespace graft
