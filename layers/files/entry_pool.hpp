#pragma once

#include <deque>
#include <map>

#include "layers/files/entry.hpp"

namespace graft {

struct PackedEntry {
    UnixTime mtime = 0;
    std::uint64_t size = 0;
    std::uint32_t attributes = 0;
};

/// Keeps entries in a quarter of their size. Most differ from others in their size and time alone,
/// so the rest is stored once.
class EntryPool {
public:
    PackedEntry pack(Entry entry);
    [[nodiscard]] Entry unpack(const PackedEntry& packed) const;

private:
    std::deque<Entry> attributes_;
    std::map<Entry, std::uint32_t> positions_;
};

}  // namespace graft
