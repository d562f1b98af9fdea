#pragma once

#include <map>
#include <string>

#include "layers/content/content.hpp"
#include "layers/files/layer_tree.hpp"
#include "layers/index/layer_reader.hpp"
#include "support/digest.hpp"
#include "support/text/encoding.hpp"

namespace graft {

/// The format of a file table, which changes with its layout or with the choice of kept files.
inline constexpr int kIndexFormat = 1;

/// File contents, by the position of their member in the layer's tar.
using KeptFiles = std::map<std::uint32_t, Content>;

/// An index as the store and registries have it: a zstd frame with a checksum.
struct PackedIndex {
    Digest diff_id;
    /// The same as `LayerIndex::digest`.
    Digest digest;
    std::string bytes;

    /// The tree's content numbers are positions in the tar.
    static PackedIndex of(const Digest& diff_id, const LayerTree& tree, const KeptFiles& kept);
    /// Throws what `LayerIndex::unpack` would.
    static PackedIndex read(Source& bytes, const Digest& diff_id);
};

/// The files of a `LayerIndex`. A node's id is its offset there.
class IndexedFiles final : public LayerFiles {
public:
    using NodeVisitor = std::function<void(NodeId, const Entry&, std::uint32_t position)>;

    IndexedFiles(std::string buffer, LayerReader reader)
        : buffer_(std::move(buffer)), reader_(std::move(reader)) {}

    [[nodiscard]] std::string_view name(NodeId id) const;
    [[nodiscard]] std::size_t child_count(NodeId directory) const;
    /// The children are in the order of their names.
    [[nodiscard]] NodeId child_at(NodeId directory, std::size_t number) const;
    /// Makes a single pass in the order of the ids, which has children before their parents.
    void for_each_node(const NodeVisitor& visit) const;

    [[nodiscard]] NodeId root() const override;
    [[nodiscard]] std::optional<NodeId> child(NodeId directory,
                                              std::string_view wanted) const override;
    [[nodiscard]] Strings names(NodeId directory) const override;
    [[nodiscard]] Entry entry(NodeId id) const override;
    [[nodiscard]] std::uint32_t content_of(NodeId file) const override;
    [[nodiscard]] std::string read(NodeId file) const override;
    void for_each_file_time(const std::function<void(UnixTime)>& visit) const override;

private:
    [[nodiscard]] ByteReader at(std::size_t offset) const;
    [[nodiscard]] std::string_view children_of(NodeId directory) const;

    std::string buffer_;
    LayerReader reader_;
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
    [[nodiscard]] std::unique_ptr<IndexedFiles> into_files(LayerReader reader = {}) &&;

private:
    explicit LayerIndex(std::string buffer) : buffer_(std::move(buffer)) {}

    std::string buffer_;
};

}  // namespace graft
