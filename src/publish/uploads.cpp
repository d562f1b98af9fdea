#include "publish/uploads.hpp"

#include <fmt/core.h>

#include "registry/media_type.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

/// Reads a growing layer's blob, and breaks off once `destination` turns out to have its digest.
class UnlessPresent final : public Source {
public:
    UnlessPresent(const GrowingLayer& layer, Repository& destination)
        : layer_(&layer), destination_(&destination), blob_(layer.follow()) {}

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = blob_->read(buffer);
        if (const auto finished = has_asked_ ? std::nullopt : layer_->finished()) {
            has_asked_ = true;
            if (destination_->has_blob(finished->blob)) {
                throw Error(ErrorKind::Failed, "the registry has it already");
            }
        }
        return count;
    }

private:
    const GrowingLayer* layer_;
    Repository* destination_;
    SourcePtr blob_;
    bool has_asked_ = false;
};

void stream_layer(const GrowingLayer& growing, Repository& destination, Reporter& reporter) {
    const Opener content = [&] {
        return reporter.track(std::make_unique<UnlessPresent>(growing, destination),
                              "send a new layer", 0);
    };
    const auto describe = [&] { return growing.await().value_or(Layer()).blob; };
    try {
        if (destination.stream_blob(content, describe)) {
            note_sent(describe(), reporter);
        }
    } catch (const Error& error) {
        if (growing.await() && !destination.has_blob(describe())) {
            reporter.note(fmt::format("{}; sending what is missing of {}", error.what(),
                                      describe().digest.brief()));
        }
    }
}

}  // namespace

void Uploads::begun(std::shared_ptr<const GrowingLayer> layer) {
    const std::scoped_lock lock(mutex_);
    followed_.push_back(layer);
    transfers_.add([this, growing = std::move(layer)] {
        if (!growing->finished()) {
            stream_layer(*growing, *destination_, *reporter_);
        }
        if (const auto whole = growing->await()) {
            copy_blob(whole->blob, *whole->home, *destination_, *reporter_);
        }
    });
}

void Uploads::made(const Layer& layer) {
    transfers_.throw_if_failed();
    const std::scoped_lock lock(mutex_);
    for (const auto& growing : followed_) {
        if (const auto finished = growing->finished()) {
            started_.insert(finished->blob.digest);
        }
    }
    if (started_.insert(layer.blob.digest).second) {
        transfers_.add(
            [this, layer] { copy_blob(layer.blob, *layer.home, *destination_, *reporter_); });
    }
}

void Uploads::finish(const Image& image) {
    transfers_.add([this, config = image.config.bytes()] {
        destination_->put_bytes(media_type::kOciConfig, config);
    });
    for (const Layer& layer : image.layers) {
        made(layer);
    }
    transfers_.wait();
}

}  // namespace graft
