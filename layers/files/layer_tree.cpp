#include "layers/files/layer_tree.hpp"

#include <algorithm>

namespace graft {

LayerTree::LayerTree(ContentReader reader) : reader_(std::move(reader)) {
    nodes_.push_back({.entry = entries_.pack(Entry::directory({}))});
}

NodeId LayerTree::put(NodeId directory, std::string_view name, Entry entry, std::uint32_t content) {
    // An upgrade puts a file in the place of each whiteout, which would double the nodes.
    if (const auto id = child(directory, name); id && nodes_[*id].last_child == kNone) {
        set_entry(*id, std::move(entry));
        nodes_[*id].content = content;
        return *id;
    }
    erase(directory, name);
    if (2 * nodes_.size() > slots_.size()) {
        double_slots();
    }
    const auto id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({.entry = entries_.pack(std::move(entry)),
                      .name = names_.keep(name),
                      .content = content,
                      .parent = directory,
                      .previous_sibling = std::exchange(nodes_[directory].last_child, id)});
    slots_[slot_of(directory, name)] = id;
    return id;
}

void LayerTree::erase(NodeId directory, std::string_view name) {
    if (const auto id = child(directory, name)) {
        nodes_[*id].parent = kNone;
    }
}

std::size_t LayerTree::slot_of(NodeId directory, std::string_view name) const {
    constexpr std::size_t kSpread = 0x9e37'79b1;
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (std::hash<std::string_view>()(name) + directory * kSpread) & mask;
    while (slots_[slot] != kNone &&
           (nodes_[slots_[slot]].parent != directory || nodes_[slots_[slot]].name != name)) {
        slot = (slot + 1) & mask;
    }
    return slot;
}

void LayerTree::double_slots() {
    slots_.assign(2 * slots_.size(), kNone);
    for (NodeId id = 0; const Node& node : nodes_) {
        if (node.parent != kNone) {
            slots_[slot_of(node.parent, node.name)] = id;
        }
        ++id;
    }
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

std::vector<NodeId> LayerTree::children(NodeId directory) const {
    std::vector<NodeId> found;
    for (NodeId id = nodes_[directory].last_child; id != kNone; id = nodes_[id].previous_sibling) {
        if (nodes_[id].parent == directory) {
            found.push_back(id);
        }
    }
    std::ranges::sort(found, {}, [&](NodeId id) { return name(id); });
    return found;
}

void LayerTree::walk_below(const ImagePath& path, NodeId directory, const Visitor& visit) const {
    std::vector<NodeId> ids = children(directory);
    std::ranges::stable_partition(ids,
                                  [&](NodeId id) { return entry(id).type == EntryType::Whiteout; });
    for (const NodeId id : ids) {
        const ImagePath child_path = path / name(id);
        visit(child_path, id);
        walk_below(child_path, id, visit);
    }
}

std::optional<NodeId> LayerTree::child(NodeId directory, std::string_view name) const {
    const NodeId id = slots_[slot_of(directory, name)];
    return id == kNone ? std::nullopt : std::optional(id);
}

std::vector<std::string> LayerTree::names(NodeId directory) const {
    std::vector<std::string> names;
    for (const NodeId id : children(directory)) {
        names.emplace_back(name(id));
    }
    return names;
}

std::string LayerTree::read(NodeId file) const {
    return reader_(nodes_[file].content);
}

}  // namespace graft
