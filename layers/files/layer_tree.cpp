#include "layers/files/layer_tree.hpp"

namespace graft {

LayerTree::LayerTree(ContentReader reader)
    : nodes_{Node{.entry = Entry::directory({})}}, reader_(std::move(reader)) {}

NodeId LayerTree::put(NodeId directory, std::string_view name, Entry entry, std::uint32_t content) {
    const auto id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({.entry = std::move(entry), .content = content});
    nodes_[directory].children.insert_or_assign(std::string(name), id);
    return id;
}

void LayerTree::erase(NodeId directory, std::string_view name) {
    nodes_[directory].children.erase(std::string(name));
}

std::optional<NodeId> LayerTree::find(const ImagePath& path) const {
    NodeId reached = root();
    for (const std::string_view name : path.parts()) {
        const auto next = child(reached, name);
        if (!next) {
            return std::nullopt;
        }
        reached = *next;
    }
    return reached;
}

void LayerTree::walk_below(const ImagePath& path, NodeId directory, const Visitor& visit) const {
    for (const bool whiteouts : {true, false}) {
        for (const auto& [name, id] : nodes_[directory].children) {
            if ((nodes_[id].entry.type == EntryType::Whiteout) == whiteouts) {
                const ImagePath child_path = path / name;
                visit(child_path, nodes_[id]);
                walk_below(child_path, id, visit);
            }
        }
    }
}

std::optional<NodeId> LayerTree::child(NodeId directory, std::string_view name) const {
    const auto& children = nodes_[directory].children;
    const auto found = children.find(name);
    return found == children.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> LayerTree::names(NodeId directory) const {
    std::vector<std::string> names;
    for (const auto& [name, id] : nodes_[directory].children) {
        names.push_back(name);
    }
    return names;
}

std::string LayerTree::read(NodeId file) const {
    return reader_(nodes_[file].content);
}

}  // namespace graft
