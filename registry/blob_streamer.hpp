#pragma once

#include <functional>

#include "registry/descriptor.hpp"
#include "support/stream.hpp"

namespace graft {

/// A repository that can also take a blob whose size and digest are not known yet.
class BlobStreamer {
public:
    BlobStreamer() = default;
    BlobStreamer(const BlobStreamer&) = delete;
    BlobStreamer& operator=(const BlobStreamer&) = delete;
    virtual ~BlobStreamer() = default;

    /// Makes one attempt, which not every registry allows. `describe` is called once `content` has
    /// ended, or the attempt has broken off: `put_blob` may then go on from there.
    virtual void stream_blob(const Opener& content,
                             const std::function<Descriptor()>& describe) = 0;
};

}  // namespace graft
