#pragma once

#include <optional>
#include <vector>

#include "store/workspace.hpp"

// How layers get into the store's caches. A layer's bytes pass by at most once, whatever they are
// needed for.
namespace graft {

struct LayerNeeds {
    /// An index of either origin will do.
    bool index = false;
    /// The same for a seek index, which a layer that was indexed in format 1 lacks.
    bool seek_index = false;
    /// Take nothing on trust: this store must have read this very blob, and indexed it itself.
    bool proof = false;
    std::optional<TreeFormat> tree;
    /// If set, a layer that can be served lazily needs no tree.
    bool may_be_lazy = false;
    /// The repository that must get the blob. Only an index and a tree are stored on the way.
    Repository* destination = nullptr;
    /// Whether to index a blob that passes by, even if nothing needs that yet.
    bool index_in_passing = true;
};

/// Meets the needs in parallel, and reads a layer only if there is no other way. One line, which
/// starts with `subject`, says what was done.
void prepare_layers(const std::vector<Layer>& layers, const LayerNeeds& needs, Workspace& workspace,
                    std::string subject = {});

/// Streams the blob, checked against its digest, from the store or else from the layer's home.
SourcePtr open_layer(const Layer& layer, Workspace& workspace);

LayerReader reader_of(const Layer& layer, Workspace& workspace);

/// Whether the layer is unpacked. Trees are not synced, so at its first use after the host has
/// restarted, one is compared with its index, and removed if it differs.
bool has_sound_tree(const Digest& diff_id, const TreeFormat& format, const Store& store);

/// Whether a container can run on the layer's tree, since that is known to hold what its blob does.
bool is_unpacked(const Layer& layer, const TreeFormat& format, const Store& store);

/// Returns where a container gets the layer from, if that is not a tree.
std::optional<LazySource> source_unless_unpacked(const Layer& layer, const TreeFormat& format,
                                                 Workspace& workspace);

/// Tells `gc` that the layer's blob, index and tree are in use.
void note_use(const Layer& layer, const std::optional<TreeFormat>& tree, const Store& store);

}  // namespace graft
