#pragma once

#include <deque>
#include <functional>

#include "layers/files/entry_pool.hpp"
#include "layers/files/image_path.hpp"
#include "layers/files/layer_files.hpp"
#include "support/text/text_arena.hpp"

namespace graft {

/// A layer's files while they are being collected, from a tar or from a build step. A file takes
/// about 60 bytes and its name.
class LayerTree final : public LayerFiles {
public:
    using ContentReader = std::function<std::string(std::uint32_t content)>;

    explicit LayerTree(ContentReader reader);

    /// Replaces whatever had that name, and all below it. `content` is whatever number the tree's
    /// user gives to a file's content.
    NodeId put(NodeId directory, std::string_view name, Entry entry, std::uint32_t content = 0);
    void erase(NodeId directory, std::string_view name);
    void set_entry(NodeId id, Entry entry) { nodes_[id].entry = entries_.pack(std::move(entry)); }

    /// Follows no links.
    [[nodiscard]] std::optional<NodeId> find(const ImagePath& path) const;
    /// The children are sorted by name.
    [[nodiscard]] std::vector<NodeId> children(NodeId directory) const;
    [[nodiscard]] std::string_view name(NodeId id) const { return nodes_[id].name; }

    /// The node must not have been erased.
    [[nodiscard]] ImagePath path_of(NodeId id) const {
        return id == root() ? ImagePath() : path_of(nodes_[id].parent).navigate(name(id));
    }

    using Visitor = std::function<void(const ImagePath&, NodeId)>;
    /// Visits all but the root: a directory first, then its whiteouts, then the rest by name.
    void walk(const Visitor& visit) const { walk_below(ImagePath(), root(), visit); }

    [[nodiscard]] NodeId root() const override { return 0; }
    [[nodiscard]] std::optional<NodeId> child(NodeId directory,
                                              std::string_view name) const override;
    [[nodiscard]] Strings names(NodeId directory) const override;
    [[nodiscard]] Entry entry(NodeId id) const override {
        return entries_.unpack(nodes_[id].entry);
    }
    [[nodiscard]] std::uint32_t content_of(NodeId file) const override {
        return nodes_[file].content;
    }
    [[nodiscard]] std::string read(NodeId file) const override;

private:
    static constexpr NodeId kNone = UINT32_MAX;

    enum class State : std::uint8_t { Live, Erased, Unlisted };

    /// A name keeps its node after it is erased, since an upgrade removes files only to put others
    /// in their places. An erased node stays in its parent's list until the parent is replaced.
    struct Node {
        [[no_unique_address]] PackedEntry entry;
        State state = State::Unlisted;
        const char* name = "";
        std::uint32_t content = 0;
        NodeId parent = kNone;
        NodeId last_child = kNone;
        NodeId previous_sibling = kNone;
    };

    NodeId node_for(NodeId directory, std::string_view name);
    /// The slot that holds the node, or else the empty one where it would go.
    [[nodiscard]] std::size_t slot_of(NodeId directory, std::string_view name) const;
    void double_slots();
    void walk_below(const ImagePath& path, NodeId directory, const Visitor& visit) const;

    EntryPool entries_;
    TextArena names_;
    std::deque<Node> nodes_;
    /// A hash table of the nodes by parent and name, with linear probing, at most half full.
    std::vector<NodeId> slots_ = std::vector<NodeId>(2, kNone);
    ContentReader reader_;
};

}  // namespace graft
