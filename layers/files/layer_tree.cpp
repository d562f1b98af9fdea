#include "layers/files/layer_tree.hpp"

#include <algorithm>

#include "support/vectors.hpp"

namespace graft {

LayerTree::LayerTree(ContentReader reader) : reader_(std::move(reader)) {
    nodes_.push_back({.entry = entries_.pack(Entry::directory({}))});
}

NodeId LayerTree::put(NodeId directory, std::string_view name, Entry entry, std::uint32_t content) {
    const NodeId id = node_for(directory, name);
    Node& node = nodes_[id];
    if (std::exchange(node.state, State::Live) == State::Unlisted) {
        node.previous_sibling = std::exchange(nodes_[directory].last_child, id);
    }
    for (NodeId below = std::exchange(node.last_child, kNone); below != kNone;
         below = nodes_[below].previous_sibling) {
        nodes_[below].state = State::Unlisted;
    }
    node.entry = entries_.pack(std::move(entry));
    node.content = content;
    return id;
}

void LayerTree::erase(NodeId directory, std::string_view name) {
    if (const auto id = child(directory, name)) {
        nodes_[*id].state = State::Erased;
    }
}

NodeId LayerTree::node_for(NodeId directory, std::string_view name) {
    if (2 * nodes_.size() > slots_.size()) {
        double_slots();
    }
    NodeId& slot = slots_[slot_of(directory, name)];
    if (slot == kNone) {
        nodes_.push_back({.name = names_.keep(name).data(), .parent = directory});
        slot = static_cast<NodeId>(nodes_.size() - 1);
    }
    return slot;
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
    for (NodeId id = root() + 1; id < nodes_.size(); ++id) {
        slots_[slot_of(nodes_[id].parent, name(id))] = id;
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
        if (nodes_[id].state == State::Live) {
            found.push_back(id);
        }
    }
    std::ranges::sort(found, {}, [&](NodeId id) { return name(id); });
    return found;
}

void LayerTree::walk_below(const ImagePath& path, NodeId directory, const Visitor& visit) const {
    const std::vector<NodeId> ids = children(directory);
    for (const bool wants_whiteouts : {true, false}) {
        for (const NodeId id : ids) {
            if ((entry(id).type == EntryType::Whiteout) == wants_whiteouts) {
                const ImagePath child_path = path / name(id);
                visit(child_path, id);
                walk_below(child_path, id, visit);
            }
        }
    }
}

std::optional<NodeId> LayerTree::child(NodeId directory, std::string_view name) const {
    const NodeId id = slots_[slot_of(directory, name)];
    return id == kNone || nodes_[id].state != State::Live ? std::nullopt : std::optional(id);
}

Strings LayerTree::names(NodeId directory) const {
    return transformed<std::string>(children(directory), [&](NodeId id) { return name(id); });
}

std::string LayerTree::read(NodeId file) const {
    return reader_(nodes_[file].content);
}

}  // namespace graft
