#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// A heavy header: include it only in the source files that turn JSON into types or back.
namespace graft {

using Json = nlohmann::json;

Json parse_json(std::string_view text);
Error malformed_json(const Json::exception& cause, std::string_view what, ErrorKind kind);

/// Parses `text` and gives it to `decode`. Bad syntax or an unexpected shape becomes an error of
/// the given kind that names `what`.
template <typename Decode>
auto decode_json(std::string_view text, std::string_view what, ErrorKind kind,
                 const Decode& decode) {
    try {
        return decode(parse_json(text));
    } catch (const Json::exception& cause) {
        throw malformed_json(cause, what, kind);
    }
}

/// Returns an object's member, or null if it is absent. Iterating over null gives nothing.
const Json& member(const Json& object, const std::string& key);

/// An absent or null member gives an empty value.
template <typename Value>
Value optional_member(const Json& object, const std::string& key) {
    const Json& value = member(object, key);
    return value.is_null() ? Value{} : value.get<Value>();
}

template <typename Value>
void set_if_given(Json& object, const char* key, const std::optional<Value>& value) {
    if (value) {
        object[key] = *value;
    }
}

/// Replaces NaN and Infinity, which Python writes and JSON lacks, with null.
std::string with_non_finite_as_null(std::string_view text);

/// Keys are sorted, and bytes that are not UTF-8 are replaced.
std::string compact_json(const Json& value);
std::string pretty_json(const Json& value);

}  // namespace graft

/// An absent value is null.
template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& target, const std::optional<Value>& value) {
        target = value ? json(*value) : json();
    }
    static void from_json(const json& source, std::optional<Value>& value) {
        value = source.is_null() ? std::nullopt : std::optional(source.get<Value>());
    }
};
