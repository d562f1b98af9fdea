#pragma once

#include <sys/stat.h>

#include <unordered_map>

#include "layers/files/image_path.hpp"
#include "layers/index/layer_index.hpp"
#include "layers/index/unpacker.hpp"

namespace graft {

/// A layer's file table, as the `Unpacker` would put it on disk in one `TreeFormat`.
class LayerInodes {
public:
    LayerInodes(std::unique_ptr<IndexedFiles> files, TreeFormat format);

    [[nodiscard]] const IndexedFiles& files() const { return *files_; }
    /// Returns the one node that stands for all hard links to the same file.
    [[nodiscard]] NodeId inode_of(NodeId node) const;
    [[nodiscard]] NodeId parent_of(NodeId node) const;
    [[nodiscard]] ImagePath path_of(NodeId node) const;

    /// Leaves `st_ino` to the caller.
    [[nodiscard]] struct stat status_of(NodeId inode) const;
    [[nodiscard]] std::vector<std::pair<std::string, std::string>> xattrs_of(NodeId inode) const;

private:
    struct Child {
        NodeId node = 0;
        NodeId parent = 0;
    };

    std::unique_ptr<IndexedFiles> files_;
    TreeFormat format_;
    /// The children are sorted by node.
    std::vector<Child> children_;
    /// These hold only the nodes that have hard links or subdirectories.
    std::unordered_map<NodeId, NodeId> inodes_;
    std::unordered_map<NodeId, nlink_t> extra_links_;
};

}  // namespace graft
