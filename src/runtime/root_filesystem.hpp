#pragma once

#include <memory>

#include "lazy/layer_server.hpp"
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
    /// Returns null if all layers are unpacked.
    [[nodiscard]] virtual const LayerServer* server() const = 0;
    /// Throws if the server has failed to give any file.
    void require_all_files_read() const;
};

/// A directory that holds a container's changes in its `upper`.
struct WritableLayer {
    fs::path directory;
    /// If set, the changes are never synced, and the layer cannot be mounted again.
    bool is_throw_away = false;

    [[nodiscard]] fs::path upper() const { return directory / "upper"; }
};

/// Looks for the image's indexes, and unpacks the layers that cannot be served lazily. Returns
/// whether any are left to be served.
bool prepare_to_run(const Image& image, const Sandbox& sandbox, Workspace& workspace);

/// Unpacks all layers, so that a container of them needs no network.
void unpack_image(const std::vector<Layer>& layers, const Sandbox& sandbox, Workspace& workspace);

/// Mounts overlayfs. Each layer is a tree of the store, or else a directory of the container's own
/// layer server. A layer that is neither unpacked nor servable is unpacked first.
std::unique_ptr<RootFilesystem> mount_image(const std::vector<Layer>& layers,
                                            const WritableLayer& changes, Serving serving,
                                            const Sandbox& sandbox, Workspace& workspace);

}  // namespace graft
