#include "support/json.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace graft {

Json parse_json(std::string_view text) {
    // Copying and printing a value recurse, so its depth must be bounded.
    constexpr int kMaxDepth = 100;
    return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > kMaxDepth) {
            throw Error(ErrorKind::Damaged, "JSON is nested more than 100 levels deep");
        }
        return true;
    });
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
