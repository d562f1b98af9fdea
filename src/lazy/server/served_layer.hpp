#pragma once

#include <deque>

#include "lazy/server/layer_inodes.hpp"
#include "lazy/server/span_memory.hpp"

namespace graft {

/// One layer of a server: its inodes, and the bytes of its files.
class ServedLayer : NonMovable {
public:
    ServedLayer(const LazySource& source, const TreeFormat& format, SpanMemory& memory,
                FetchObserver& observer, Workspace& workspace);

    [[nodiscard]] const LayerInodes& inodes() const { return inodes_; }
    [[nodiscard]] LazyLayer& spans() { return spans_; }

    /// Finds a part of a file in the tar. The result is shorter if the file ends before.
    [[nodiscard]] Extent locate(NodeId file, const Extent& part) const;
    [[nodiscard]] SpanRun spans_of(const Extent& in_tar) const;

    /// Returns the bytes only if that takes no waiting at all.
    std::optional<std::string> read_from_memory(NodeId file, const Extent& part);
    std::string read(NodeId file, const Extent& part);

    /// Puts the span into memory, if that takes no network.
    void decode_if_fetched(std::size_t span);

    /// From now on, reads come from the layer's unpacked tree. Returns whether that has the same
    /// bytes
    /// as were served so far. Any thread may call this.
    bool use_tree();
    [[nodiscard]] bool has_tree() const { return has_tree_; }

private:
    struct ServedPart {
        NodeId file = 0;
        Extent part;
        std::uint64_t crc64 = 0;
    };

    [[nodiscard]] std::string read_from_tree(NodeId file, const Extent& part) const;

    std::optional<std::string> assemble(NodeId file, const Extent& part,
                                        SpanMemory::Span (SpanMemory::*get)(LazyLayer&,
                                                                            std::size_t));

    LazyLayer spans_;
    LayerInodes inodes_;
    SpanMemory* memory_;
    fs::path tree_;
    std::atomic<bool> has_tree_ = false;
    std::mutex mutex_;
    std::deque<ServedPart> served_;
};

}  // namespace graft
