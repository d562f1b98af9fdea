#pragma once

#include <memory>

#include "runtime/sandbox.hpp"
#include "store/workspace.hpp"

namespace graft {

/// An image's files as a directory of the host. A container that has started keeps them, even
/// after this object is gone.
class RootFilesystem : NonMovable {
public:
    virtual ~RootFilesystem() = default;
    [[nodiscard]] virtual fs::path path() const = 0;
};

/// Where a container's changes are.
struct WritableLayer {
    /// They are in its `upper`.
    fs::path directory;
    /// Then they are never synced, and it cannot be mounted again.
    bool is_throw_away = false;

    [[nodiscard]] fs::path upper() const { return directory / "upper"; }
};

/// Mounts overlayfs over the store's trees, unpacking any that are missing.
std::unique_ptr<RootFilesystem> mount_image(const std::vector<Layer>& layers,
                                            const WritableLayer& changes, const Sandbox& sandbox,
                                            Workspace& workspace);

}  // namespace graft
