#pragma once

#include <memory>

#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

// The one place that gives a container its image's files.
namespace graft {

/// An image's files as a directory of the host. A container that has started keeps them, even
/// after this object is gone.
class RootFilesystem : NonMovable {
public:
    virtual ~RootFilesystem() = default;
    [[nodiscard]] virtual fs::path path() const = 0;
};

/// A directory that holds a container's changes in its `upper`.
struct WritableLayer {
    fs::path directory;
    /// If set, the changes are never synced, and the layer cannot be mounted again.
    bool is_throw_away = false;

    [[nodiscard]] fs::path upper() const { return directory / "upper"; }
};

/// Does the slow part of `mount_image` ahead of time.
void unpack_image(const std::vector<Layer>& layers, const Sandbox& sandbox, Workspace& workspace);

/// Mounts overlayfs over the store's trees, unpacking any that are missing.
std::unique_ptr<RootFilesystem> mount_image(const std::vector<Layer>& layers,
                                            const WritableLayer& changes, const Sandbox& sandbox,
                                            Workspace& workspace);

}  // namespace graft
