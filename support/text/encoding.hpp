#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

std::string to_hex(std::string_view bytes);
/// Returns `bytes` random bytes in hex, for names that must not collide.
std::string random_hex(std::size_t bytes);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// Escapes all but the characters that are safe anywhere in a URL.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

/// Escapes text for XML or HTML, between tags or in double quotes.
std::string escape_markup(std::string_view text);

/// Replaces each sequence of bytes that is not UTF-8 with U+FFFD.
std::string as_valid_utf8(std::string_view text);

/// Returns a file's text as UTF-8 with no byte-order mark. The file must be UTF-8, or UTF-16 with a
/// mark. NULs and lines that end in CR alone are refused.
std::string decode_text_file(std::string_view bytes);

template <std::unsigned_integral Number>
void append_little_endian(std::string& bytes, Number value) {
    for (std::size_t i = 0; i < sizeof value; ++i) {
        bytes += static_cast<char>(value >> (8 * i));
    }
}

/// Appends a 32-bit length, and then the bytes.
void append_text(std::string& bytes, std::string_view text);

/// Reads the fields of a binary record. Reading past its end throws a `Damaged` error.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

    std::string_view bytes(std::size_t count);
    /// Reads what `append_text` wrote.
    std::string_view text() { return bytes(little_endian<std::uint32_t>()); }
    void skip(std::size_t count) { bytes(count); }
    [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

    template <std::unsigned_integral Number>
    Number little_endian() {
        const std::string_view field = bytes(sizeof(Number));
        unsigned long long value = 0;
        for (std::size_t i = field.size(); i > 0; --i) {
            value = (value << 8U) | static_cast<unsigned char>(field[i - 1]);
        }
        return static_cast<Number>(value);
    }

private:
    std::string_view rest_;
};

/// Both go by UTF-8's code points.
std::size_t count_characters(std::string_view text);
std::string_view first_characters(std::string_view text, std::size_t count);

}  // namespace graft
