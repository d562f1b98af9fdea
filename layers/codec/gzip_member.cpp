#include "layers/codec/gzip_member.hpp"

#include "layers/codec/crc.hpp"
#include "layers/codec/input_buffer.hpp"
#include "support/error.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

std::string take(Source& input, std::size_t count) {
    std::string bytes(count, '\0');
    if (read_fully(input, bytes) < count) {
        throw_cut_short();
    }
    return bytes;
}

}  // namespace

void skip_gzip_header(Source& input) {
    constexpr unsigned kHeaderCrc = 2;
    constexpr unsigned kExtra = 4;
    constexpr unsigned kFileName = 8;
    constexpr unsigned kComment = 16;

    const std::string fixed = take(input, 10);
    if (!fixed.starts_with("\x1f\x8b\x08")) {
        throw Error::damaged("the gzip data is followed by something else");
    }
    const auto flags = static_cast<unsigned char>(fixed[3]);
    if ((flags & kExtra) != 0) {
        take(input, ByteReader(take(input, 2)).little_endian<std::uint16_t>());
    }
    for (const unsigned text_field : {kFileName, kComment}) {
        while ((flags & text_field) != 0 && take(input, 1).front() != '\0') {
        }
    }
    take(input, (flags & kHeaderCrc) != 0 ? 2 : 0);
}

void GzipTrailer::account_for(std::string_view content) {
    crc_ = update_crc32(crc_, content);
    size_ += static_cast<std::uint32_t>(content.size());
}

std::string GzipTrailer::bytes() const {
    std::string bytes;
    append_little_endian(bytes, crc_);
    append_little_endian(bytes, size_);
    return bytes;
}

void GzipTrailer::require_in(Source& input) const {
    if (take(input, kSize) != bytes()) {
        throw Error::damaged("the gzip data fails its CRC");
    }
}

void GzipTrailer::skip_in(Source& input) {
    take(input, kSize);
}

}  // namespace graft
