#pragma once

#include <deque>
#include <functional>
#include <map>

#include "layers/files/image_path.hpp"
#include "layers/files/layer_files.hpp"

namespace graft {

/// A layer's files while they are being collected, from a tar or from a build step.
class LayerTree final : public LayerFiles {
public:
    struct Node {
        Entry entry;
        /// Whatever number the tree's user gives to a file's content.
        std::uint32_t content = 0;
        std::map<std::string, NodeId, std::less<>> children;
    };
    using ContentReader = std::function<std::string(std::uint32_t content)>;

    explicit LayerTree(ContentReader reader);

    /// Replaces whatever had that name, and all below it.
    NodeId put(NodeId directory, std::string_view name, Entry entry, std::uint32_t content = 0);
    void erase(NodeId directory, std::string_view name);

    [[nodiscard]] Node& node(NodeId id) { return nodes_[id]; }
    [[nodiscard]] const Node& node(NodeId id) const { return nodes_[id]; }
    /// Follows no links.
    [[nodiscard]] std::optional<NodeId> find(const ImagePath& path) const;

    using Visitor = std::function<void(const ImagePath&, const Node&)>;
    /// Visits all but the root: a directory first, then its whiteouts, then the rest by name.
    void walk(const Visitor& visit) const { walk_below(ImagePath(), root(), visit); }

    [[nodiscard]] NodeId root() const override { return 0; }
    [[nodiscard]] std::optional<NodeId> child(NodeId directory,
                                              std::string_view name) const override;
    [[nodiscard]] std::vector<std::string> names(NodeId directory) const override;
    [[nodiscard]] Entry entry(NodeId id) const override { return nodes_[id].entry; }
    [[nodiscard]] std::uint32_t content_of(NodeId file) const override {
        return nodes_[file].content;
    }
    [[nodiscard]] std::string read(NodeId file) const override;

private:
    void walk_below(const ImagePath& path, NodeId directory, const Visitor& visit) const;

    std::deque<Node> nodes_;
    ContentReader reader_;
};

}  // namespace graft
