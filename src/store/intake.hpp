#pragma once

#include <optional>
#include <vector>

#include "layers/change/change_set.hpp"
#include "store/growing_layer.hpp"
#include "store/workspace.hpp"

// How layers get into the store's caches. A layer's bytes pass by at most once, whatever they are
// needed for.
namespace graft {

struct LayerNeeds {
    /// An index of either origin will do.
    bool index = false;
    /// Take nothing on trust: this store must have read this very blob, and indexed it itself.
    bool proof = false;
    std::optional<TreeFormat> tree;
    /// Where its blob must end up. Nothing is stored on the way but an index and a tree.
    Repository* destination = nullptr;
    /// Whether to index a blob that passes by, even if nothing needs that yet.
    bool index_in_passing = true;
};

/// Reads only those layers that the needs cannot be met without, in parallel.
void prepare_layers(const std::vector<Layer>& layers, const LayerNeeds& needs,
                    Workspace& workspace);

/// The layer's bytes, checked against its digest: from the store if it has them, else its home.
SourcePtr open_layer(const Layer& layer, Workspace& workspace);

SourcePtr open_tar(const Layer& layer, Workspace& workspace);

/// The layer that the store's cache has under `key`, if its blob is still there and whole.
std::optional<Layer> reuse_layer(const Digest& key, const std::optional<TreeFormat>& tree,
                                 const std::string& label, Workspace& workspace);

/// Writes a layer into the store, with its index and, if wanted, its tree.
/// One that was written before is reused. `listener` is told if a large one is begun.
Layer make_layer(const LayerMembers& members, const std::optional<TreeFormat>& tree,
                 const std::string& label, Workspace& workspace, LayerListener* listener = nullptr);

}  // namespace graft
