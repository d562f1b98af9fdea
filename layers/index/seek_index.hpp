#pragma once

#include <optional>
#include <vector>

#include "layers/codec/checkpoints.hpp"

namespace graft {

/// Format 2 of a layer's index is its `LayerIndex`, which format 1 had alone, and a `SeekIndex`.
inline constexpr int kSeekIndexFormat = 2;
inline constexpr std::size_t kMaxSeekIndexSize = 256 * kMiB;

/// The content of one member of a tar.
struct MemberContent {
    Extent extent;
    std::uint64_t crc64 = 0;

    bool operator==(const MemberContent&) const = default;
};

/// What it takes to read any file of a layer without the rest. Unlike the file table, it belongs to
/// one blob, since the same tar can be compressed in many ways.
///
/// It is one zstd frame. Numbers are little-endian, and a text is a 32-bit length and its bytes.
///
///     "graft-index-2\n", four digests as texts, the codec, the sparse flag,
///     a count and the checkpoints, a count and the members
struct SeekIndex {
    Digest blob;
    Digest diff_id;
    /// The `LayerIndex::digest` of the file table that goes with this index.
    Digest table;
    /// The windows are a blob of their own, so that only those of wanted spans need be fetched.
    Digest windows;
    Codec codec = Codec::Plain;
    bool has_sparse_files = false;
    /// Span N reaches from checkpoint N to the next. The last checkpoint holds the sizes.
    std::vector<Checkpoint> checkpoints;
    /// The members, by their position in the tar.
    std::vector<MemberContent> members;

    [[nodiscard]] std::string pack() const;
    /// Throws a `Damaged` error unless the bytes are a well-formed index.
    static SeekIndex unpack(SourcePtr packed);

    [[nodiscard]] std::uint64_t blob_size() const { return checkpoints.back().blob_bit / 8; }
    [[nodiscard]] std::uint64_t tar_size() const { return checkpoints.back().tar_offset; }
    [[nodiscard]] std::uint64_t windows_size() const { return checkpoints.back().window_offset; }
    [[nodiscard]] std::size_t span_count() const { return checkpoints.size() - 1; }
    [[nodiscard]] std::size_t span_at(std::uint64_t tar_offset) const;

    /// Two spans share a byte of the blob if the checkpoint between them is inside it.
    [[nodiscard]] Extent in_blob(std::size_t span) const;
    [[nodiscard]] Extent in_tar(std::size_t span) const;
    [[nodiscard]] Extent in_windows(std::size_t span) const;

    /// Says why the layer can be read only as a whole, if that is so.
    [[nodiscard]] std::optional<std::string> obstacle() const;

    /// Returns a span's part of the tar, or throws a `Damaged` error unless that has the right
    /// hash. The arguments are the bytes `in_blob` and `in_windows`. There must be no `obstacle`.
    [[nodiscard]] std::string decode(std::size_t span, std::string bytes,
                                     std::string packed_window) const;
};

std::string unpack_window(std::string packed);

}  // namespace graft
