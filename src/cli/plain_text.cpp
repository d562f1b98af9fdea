#include "cli/plain_text.hpp"

#include <fmt/core.h>

#include <bit>

#include "support/json.hpp"
#include "support/stream.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct Character {
    /// The byte itself if it is no part of UTF-8.
    char32_t code = 0;
    std::string_view bytes;
};

Character consume_character(std::string_view& text) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    const auto size = static_cast<std::size_t>(std::countl_one(byte(0)));
    char32_t code = byte(0) & (0x7fU >> size);
    std::size_t taken = 1;
    for (; taken < std::min(size, text.size()) && std::countl_one(byte(taken)) == 1; ++taken) {
        code = code << 6U | (byte(taken) & 0x3fU);
    }
    const bool is_whole = size > 1 && taken == size;
    return {.code = is_whole ? code : byte(0), .bytes = take_front(text, is_whole ? size : 1)};
}

bool is_control(char32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

std::string with_escapes(std::string_view text, std::string_view kept, bool is_json) {
    std::string shown;
    while (!text.empty()) {
        const auto [code, bytes] = consume_character(text);
        if (!is_control(code) || contains(kept, bytes)) {
            shown += bytes;
        } else if (bytes.size() == 1 && !is_json) {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
        } else {
            shown += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
        }
    }
    return shown;
}

/// The runner skips any white space before the colons, that of Unicode too.
bool starts_with_colons(std::string_view line) {
    const Cut parts = cut(line, "::");
    return parts.found &&
           std::ranges::none_of(parts.before, [](char c) { return c > ' ' && c < '\x7f'; });
}

std::string with_escapes_for(std::string_view text, bool is_for_runner, bool is_json) {
    std::string shown = with_escapes(text, "\t\n", is_json);
    if (!is_for_runner) {
        return shown;
    }
    Strings lines;
    for (const std::string_view line : split(shown, '\n')) {
        const Cut parts = cut(line, "::");
        lines.push_back(starts_with_colons(line)
                            ? fmt::format("{}\\x3a:{}", parts.before, parts.after)
                            : std::string(line));
    }
    return replace_all(join(lines, "\n"), "##[", is_json ? "##\\u005b" : "##\\x5b");
}

}  // namespace

std::string printable(std::string_view text) {
    return with_escapes(text, "", false);
}

bool looks_like_workflow_command(std::string_view line) {
    return starts_with_colons(line) || contains(line, "##[");  // the older form, anywhere in a line
}

std::string harmless_output(std::string_view text, bool is_for_runner) {
    std::string shown = with_escapes_for(text, is_for_runner, false);
    return shown != text && Json::accept(text) ? with_escapes_for(text, is_for_runner, true)
                                               : shown;
}

}  // namespace graft
