#pragma once

#include <map>
#include <string>

#include "layers/content/content.hpp"
#include "layers/files/layer_tree.hpp"
#include "layers/index/layer_reader.hpp"
#include "support/digest.hpp"

namespace graft {

/// Raise the format when the layout or the choice of kept files changes. Other formats are ignored.
inline constexpr int kIndexFormat = 1;

/// File contents, by the position of their member in the layer's tar.
using KeptFiles = std::map<std::uint32_t, Content>;

/// An index as the store and registries have it: a zstd frame with a checksum.
struct PackedIndex {
    Digest diff_id;
    std::string bytes;

    /// The tree's content numbers are positions in the tar.
    static PackedIndex of(const Digest& diff_id, const LayerTree& tree, const KeptFiles& kept);
    /// Throws what `LayerIndex::unpack` would.
    static PackedIndex read(Source& bytes, const Digest& diff_id);
};

/// A layer's file table, and the contents of the few files that builds read.
///
/// The index is one buffer that is searched in place, so loading costs no parsing. A file takes
/// about 80 bytes. Numbers are little-endian, and a text is a 32-bit length and its bytes.
///
///     "graft-index-1\n", the diff ID as a text, the nodes (children first), the root's offset
///     node: name, its children's offsets (a text, in name order), entry, position, kept content
class LayerIndex {
public:
    /// Throws a `Damaged` error for a damaged index, or one of another format or layer.
    static LayerIndex unpack(SourcePtr packed, const Digest& diff_id);

    /// Hashes the unpacked index, which unlike the packed form is the same on every host.
    [[nodiscard]] Digest digest() const { return Digest::of(buffer_); }

    /// `reader` serves the files that the index did not keep.
    [[nodiscard]] std::unique_ptr<LayerFiles> into_files(LayerReader reader) &&;

private:
    explicit LayerIndex(std::string buffer) : buffer_(std::move(buffer)) {}

    std::string buffer_;
};

}  // namespace graft
