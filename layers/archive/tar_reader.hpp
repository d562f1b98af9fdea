#pragma once

#include <optional>
#include <string>

#include "layers/codec/libarchive_stream.hpp"
#include "layers/files/entry.hpp"

namespace graft {

struct TarMember {
    /// The name is as the archive spells it, and is not checked.
    std::string name;
    Entry entry;
    /// Where the content starts in the tar. A sparse file's is not in one piece, and has no offset.
    std::optional<std::uint64_t> offset;
};

/// Reads a tar stream. As a Source, it gives the content of the current member.
class TarReader final : public ZeroCopySource {
public:
    explicit TarReader(Source& tar);

    std::optional<TarMember> next();
    std::string_view lend(std::span<char> spare) override { return stream_.lend(spare); }
    /// After the last member, tells whether the tar had an end marker or just stopped.
    [[nodiscard]] bool had_end_marker() const { return stream_.header_had_bytes(); }

private:
    void require_within_limits(const TarMember& member, bool is_sparse);

    /// Fills up a last block that is short. umoci writes such layers, and Go's reader takes them.
    class Padded final : public ZeroCopySource {
    public:
        explicit Padded(Source& tar) : tar_(&tar) {}
        std::string_view lend(std::span<char> spare) override;
        /// Counts the tar's own bytes, without the padding.
        [[nodiscard]] std::uint64_t size() const { return size_; }

    private:
        Source* tar_;
        std::uint64_t size_ = 0;
        bool has_ended_ = false;
    };

    Padded input_;
    LibarchiveStream stream_;
    /// Where the current member's content ends in the tar.
    std::uint64_t content_end_ = 0;
    std::uint64_t members_ = 0;
    std::uint64_t header_bytes_ = 0;
    std::uint64_t stored_bytes_ = 0;
    std::uint64_t content_bytes_ = 0;
};

}  // namespace graft
