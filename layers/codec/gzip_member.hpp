#pragma once

#include "support/stream.hpp"

// What gzip puts around a DEFLATE stream (RFC 1952, section 2.3).
namespace graft {

void skip_gzip_header(Source& input);

/// The CRC and the size of a member's content.
class GzipTrailer {
public:
    static constexpr std::size_t kSize = 8;

    void account_for(std::string_view content);
    [[nodiscard]] std::string bytes() const;
    /// Reads a trailer, and throws a `Damaged` error unless it is this one.
    void require_in(Source& input) const;
    static void skip_in(Source& input);

private:
    std::uint32_t crc_ = 0;
    std::uint32_t size_ = 0;  // gzip keeps it modulo 2^32
};

}  // namespace graft
