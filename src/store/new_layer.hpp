#pragma once

#include "layers/change/change_set.hpp"
#include "store/growing_layer.hpp"
#include "store/workspace.hpp"

namespace graft {

struct NewLayer {
    Layer layer;
    /// Whether the store had the layer already.
    bool is_reused = false;
};

/// Returns the layer that is cached under `key`, if its blob is still intact.
std::optional<Layer> reuse_layer(const Digest& key, const std::optional<TreeFormat>& tree,
                                 Workspace& workspace);

/// Writes a layer into the store, with its index and, if wanted, its tree. A layer that was written
/// before is reused. `label` is for the bar, and `listener` is told when a large layer is begun.
NewLayer make_layer(const LayerMembers& members, const std::optional<TreeFormat>& tree,
                    const std::string& label, Workspace& workspace,
                    LayerListener* listener = nullptr);

}  // namespace graft
