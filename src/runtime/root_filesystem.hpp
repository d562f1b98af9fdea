#pragma once

#include <memory>

#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

namespace graft {

/// An image's files as a directory of the host. Whatever is written there goes with this object.
class RootFilesystem : Pinned {
public:
    virtual ~RootFilesystem() = default;
    [[nodiscard]] virtual fs::path path() const = 0;
};

/// Mounts overlayfs over the store's trees, unpacking any that are missing.
std::unique_ptr<RootFilesystem> mount_image(const Image& image, const Sandbox& sandbox,
                                            Workspace& workspace);

}  // namespace graft
