#pragma once

#include "store/workspace.hpp"

namespace graft {

struct Verification {
    /// Another compressor gives another digest, even where the content is the same.
    Digest rebuilt;
    Strings differences;
};

/// Builds an image again from the recipe and the lock that it carries, and compares diff IDs and
/// config. Throws if an input is gone, has changed, or was never anywhere but on the building host.
Verification verify_image(const Image& image, Workspace& workspace);

}  // namespace graft
