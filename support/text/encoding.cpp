#include "support/text/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include "support/error.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view kHexDigits = "0123456789abcdef";
    std::string hex;
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        hex += kHexDigits[byte / 16];
        hex += kHexDigits[byte % 16];
    }
    return hex;
}

std::string from_hex(std::string_view hex) {
    std::string bytes;
    for (std::size_t i = 0; i + 1 < hex.size(); i += 2) {
        bytes += static_cast<char>(parse_unsigned(hex.substr(i, 2), 16).value_or(0));
    }
    return bytes;
}

std::string random_hex(std::size_t bytes) {
    std::string random(bytes, '\0');
    checked(getrandom(random.data(), random.size(), 0), "get", "random bytes");
    return to_hex(random);
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(as_unsigned(text.data()), as_unsigned(bytes.data()),
                    static_cast<int>(bytes.size()));
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    std::string padded(trim(text));
    padded.resize((padded.size() + 3) / 4 * 4, '=');
    std::string bytes(padded.size(), '\0');
    if (EVP_DecodeBlock(as_unsigned(bytes.data()), as_unsigned(padded.data()),
                        static_cast<int>(padded.size())) < 0) {
        return std::nullopt;
    }
    bytes.resize((padded.find_last_not_of('=') + 1) * 3 / 4);  // OpenSSL decodes the padding too
    return bytes;
}

std::string percent_encode(std::string_view text) {
    std::string encoded;
    for (const char c : text) {
        if (is_alphanumeric(c) || contains("-._~", c)) {
            encoded += c;
        } else {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return encoded;
}

std::string percent_decode(std::string_view text) {
    std::string decoded;
    while (!text.empty()) {
        const bool escape = text.front() == '%' && text.size() >= 3;
        const auto byte = escape ? parse_unsigned(text.substr(1, 2), 16) : std::nullopt;
        decoded += byte ? static_cast<char>(*byte) : text.front();
        text.remove_prefix(byte ? 3 : 1);
    }
    return decoded;
}

std::string decode_text_file(std::string_view bytes) {
    if (contains(bytes.substr(0, 2), '\0')) {
        throw Error(ErrorKind::BadInput, "it is not text, or is UTF-16 with no byte-order mark",
                    "save the file as UTF-8");
    }
    const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    const char* encoding = wide ? "UTF-16" : "UTF-8";
    iconv_t opened = iconv_open("UTF-8", encoding);
    checked(reinterpret_cast<std::intptr_t>(opened), "convert from", encoding);
    const Handle<void, iconv_close> converter(opened);
    std::string input(without_byte_order_mark(bytes));
    std::string text(2 * input.size(), '\0');
    char* in = input.data();
    char* out = text.data();
    std::size_t in_left = input.size();
    std::size_t out_left = text.size();
    const bool valid = iconv(converter.get(), &in, &in_left, &out, &out_left) == 0;
    text.resize(text.size() - out_left);
    if (!valid) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("line {} is not valid {}", split(text, '\n').size(), encoding),
                    "save the file as UTF-8");
    }
    return contains(text, '\n') ? text : replace_all(text, "\r", "\n");
}

std::string_view ByteReader::bytes(std::size_t count) {
    if (count > rest_.size()) {
        throw Error(ErrorKind::Damaged, "a record is cut short");
    }
    const std::string_view field = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return field;
}

std::string escape_markup(std::string_view text) {
    std::string escaped = replace_all(text, "&", "&amp;");
    escaped = replace_all(replace_all(escaped, "<", "&lt;"), ">", "&gt;");
    return replace_all(escaped, "\"", "&quot;");
}

}  // namespace graft
