#include "layers/files/entry_pool.hpp"

#include <utility>

namespace graft {

PackedEntry EntryPool::pack(Entry entry) {
    PackedEntry packed{.mtime = std::exchange(entry.mtime, 0),
                       .size = std::exchange(entry.size, 0),
                       .attributes = static_cast<std::uint32_t>(attributes_.size())};
    if (entry.link_target.empty()) {  // links rarely share a target
        packed.attributes = positions_.try_emplace(entry, packed.attributes).first->second;
    }
    if (packed.attributes == attributes_.size()) {
        attributes_.push_back(std::move(entry));
    }
    return packed;
}

Entry EntryPool::unpack(const PackedEntry& packed) const {
    Entry entry = attributes_[packed.attributes];
    entry.mtime = packed.mtime;
    entry.size = packed.size;
    return entry;
}

}  // namespace graft
