#include "publish/uploads.hpp"
#include "registry/media_type.hpp"

namespace graft {

void Uploads::start(const Layer& layer) {
    if (const std::scoped_lock lock(mutex_); !started_.insert(layer.blob.digest).second) {
        return;
    }
    transfers_.add(
        [this, layer] { copy_blob(layer.blob, *layer.home, *destination_, *reporter_); });
}

void Uploads::finish(const Image& image) {
    transfers_.add([this, config = image.config.bytes()] {
        destination_->put_bytes(media_type::kOciConfig, config);
    });
    for (const Layer& layer : image.layers) {
        start(layer);
    }
    transfers_.wait();
}

}  // namespace graft
