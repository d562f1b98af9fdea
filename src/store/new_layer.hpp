#pragma once

#include "layers/change/change_set.hpp"
#include "store/growing_layer.hpp"
#include "store/workspace.hpp"

namespace graft {

/// The layer that the store's cache has under `key`, if its blob is still there and whole.
std::optional<Layer> reuse_layer(const Digest& key, const std::optional<TreeFormat>& tree,
                                 const std::string& label, Workspace& workspace);

/// Writes a layer into the store, with its index and, if wanted, its tree.
/// One that was written before is reused. `listener` is told if a large one is begun.
Layer make_layer(const LayerMembers& members, const std::optional<TreeFormat>& tree,
                 const std::string& label, Workspace& workspace, LayerListener* listener = nullptr);

}  // namespace graft
