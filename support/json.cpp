#include "support/json.hpp"

#include <fmt/core.h>

#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Copying and printing a value recurse, and even `{}` takes 64 bytes. The library's own callback
/// could count too, but with one it takes quadratic time over a list of objects.
void require_within_limits(std::string_view text) {
    constexpr std::uint64_t kMaxDepth = 100;
    constexpr std::uint64_t kMaxValues = 20'000'000;
    std::uint64_t depth = 0;
    std::uint64_t deepest = 0;
    std::uint64_t values = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (in_string || c == '"') {
            in_string = in_string != (c == '"');
            i += c == '\\' ? 1 : 0;
        } else if (c == '[' || c == '{') {
            deepest = std::max(deepest, ++depth);
            ++values;
        } else if ((c == ']' || c == '}') && depth > 0) {
            --depth;
        } else if (c == ',') {
            ++values;
        }
    }
    require_count_within(deepest, kMaxDepth, "levels of nested JSON");
    require_count_within(values, kMaxValues, "JSON values");
}

}  // namespace

Json parse_json(std::string_view text) {
    require_within_limits(text);
    return Json::parse(text);
}

Error malformed_json(const Json::exception& cause, std::string_view what, ErrorKind kind) {
    // The library quotes the text it last read, which may be a secret.
    const std::string_view reason = cut(cut(cause.what(), "] ").after, "; last read").before;
    return {kind, fmt::format("{} is malformed: {}", what, reason)};
}

const Json& member(const Json& object, const std::string& key) {
    static const Json kAbsent;
    const auto found = object.find(key);
    return found == object.end() ? kAbsent : *found;
}

std::string compact_json(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string pretty_json(const Json& value) {
    return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string with_non_finite_as_null(std::string_view text) {
    std::string json;
    for (bool in_string = false; !text.empty();) {
        if (!in_string && (consume_prefix(text, "NaN") || consume_prefix(text, "Infinity") ||
                           consume_prefix(text, "-Infinity"))) {
            json += "null";
            continue;
        }
        const std::string_view next = text.substr(0, text.front() == '\\' ? 2 : 1);
        in_string = in_string != (next == "\"");
        json += next;
        text.remove_prefix(next.size());
    }
    return json;
}

}  // namespace graft
