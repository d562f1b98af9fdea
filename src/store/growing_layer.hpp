#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "registry/image.hpp"
#include "support/os/file.hpp"

namespace graft {

/// A new layer that other threads may read while it is being written.
class GrowingLayer : NonMovable {
public:
    explicit GrowingLayer(InputFile blob) : blob_(std::move(blob)) {}

    /// Tells readers that `count` more bytes are in the file.
    void grow(std::size_t count);
    /// `layer` is the result once it has passed every check, or nothing if the writer failed.
    void finish(const std::optional<Layer>& layer);

    [[nodiscard]] std::optional<Layer> finished() const;
    /// Waits for the finished layer. Returns nothing if the writer fails.
    [[nodiscard]] std::optional<Layer> await() const;
    /// Streams the blob from its start. The stream throws at its end unless the layer was finished.
    [[nodiscard]] SourcePtr follow() const;

private:
    /// Returns the size, once that is more than `seen` or the writer has ended.
    std::uint64_t await_more_than(std::uint64_t seen) const;

    InputFile blob_;
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    std::uint64_t size_ = 0;
    bool has_ended_ = false;
    std::optional<Layer> layer_;
};

/// Receives news of an image's new layers, on any thread.
class LayerListener : NonMovable {
public:
    virtual ~LayerListener() = default;

    /// Called only for a large layer.
    virtual void begun(std::shared_ptr<const GrowingLayer> layer) = 0;
    virtual void made(const Layer& layer) = 0;
};

}  // namespace graft
