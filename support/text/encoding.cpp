#include "support/text/encoding.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include <span>

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
    return fmt::format("{:02x}", fmt::join(std::span(as_unsigned(bytes.data()), bytes.size()), ""));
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

// curl measures text of length 0 with strlen, so both functions give it a terminated copy.
std::string percent_encode(std::string_view text) {
    const Handle<char, curl_free> encoded(
        curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())));
    if (!encoded) {
        throw Error::bad_input("a text is too long to be escaped for a URL");
    }
    return encoded.get();
}

std::string percent_decode(std::string_view text) {
    int size = 0;
    const Handle<char, curl_free> decoded(curl_easy_unescape(nullptr, std::string(text).c_str(),
                                                             static_cast<int>(text.size()), &size));
    return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string as_valid_utf8(std::string_view text) {
    return Json::parse(compact_json(text)).get<std::string>();
}

std::string decode_text_file(std::string_view bytes) {
    const bool has_utf16_mark = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    const char* encoding = has_utf16_mark ? "UTF-16" : "UTF-8";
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
    if (contains(text, '\0')) {
        throw Error::bad_input("it is not text, or is UTF-16 with no byte-order mark")
            .with_hint("save the file as UTF-8");
    }
    if (!valid) {
        throw Error::bad_input("line {} is not valid {}", split(text, '\n').size(), encoding)
            .with_hint("save the file as UTF-8");
    }
    if (contains(text, '\r') && !contains(text, '\n')) {
        throw Error::bad_input("its lines end in CR alone")
            .with_hint("save the file with LF or CRLF line ends");
    }
    return text;
}

void append_text(std::string& bytes, std::string_view text) {
    append_little_endian(bytes, static_cast<std::uint32_t>(text.size()));
    bytes += text;
}

std::string_view ByteReader::bytes(std::size_t count) {
    if (count > rest_.size()) {
        throw Error::damaged("a record is cut short");
    }
    return take_front(rest_, count);
}

std::string escape_markup(std::string_view text) {
    std::string escaped = replace_all(text, "&", "&amp;");
    escaped = replace_all(replace_all(escaped, "<", "&lt;"), ">", "&gt;");
    return replace_all(escaped, "\"", "&quot;");
}

std::size_t count_characters(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view first_characters(std::string_view text, std::size_t count) {
    return {text.begin(), std::ranges::find_if(
                              text, [&](char c) { return starts_character(c) && count-- == 0; })};
}

}  // namespace graft
