#include "publish/uploads.hpp"

#include "registry/media_type.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

/// Reads a growing layer's blob, and breaks off once `destination` turns out to have its digest.
SourcePtr unless_present(const GrowingLayer& layer, Repository& destination) {
    return source_from(
        [&, blob = layer.follow(), has_asked = false](std::span<char> buffer) mutable {
            const std::size_t count = blob->read(buffer);
            if (const auto finished = has_asked ? std::nullopt : layer.finished()) {
                has_asked = true;
                if (destination.has_blob(finished->blob)) {
                    throw Error::failed("the registry has it already");
                }
            }
            return count;
        });
}

void stream_layer(const GrowingLayer& growing, Repository& destination, LayerTally& tally) {
    Reporter& reporter = tally.reporter();
    const Opener content = [&] {
        return reporter.track(unless_present(growing, destination), "upload a new layer", 0);
    };
    const auto describe = [&] { return growing.await().value_or(Layer()).blob; };
    try {
        if (destination.stream_blob(content, describe)) {
            count_as_sent(describe(), destination, tally);
        }
    } catch (const Error& error) {
        if (growing.await() && !destination.has_blob(describe())) {
            reporter.note("{}; sending what is missing of {}", error.what(),
                          describe().digest.brief());
        }
    }
}

}  // namespace

void Uploads::begun(std::shared_ptr<const GrowingLayer> layer) {
    const std::scoped_lock lock(mutex_);
    followed_.push_back(layer);
    transfers_.add([this, growing = std::move(layer)] {
        if (!growing->finished()) {
            stream_layer(*growing, *destination_, tally_);
        }
        if (const auto whole = growing->await()) {
            copy_blob(whole->blob, *whole->home, *destination_, tally_);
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
            [this, layer] { copy_blob(layer.blob, *layer.home, *destination_, tally_); });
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
    tally_.finish();
}

}  // namespace graft
