#pragma once

#include <cstdint>
#include <string>

// The patterns of `${A#pattern}` and its kin, whose only wildcards are `*` and `?`.
namespace graft {

enum class Reach : std::uint8_t { Least, Most };

std::string without_prefix(const std::string& value, std::string_view pattern, Reach reach);
std::string without_suffix(const std::string& value, std::string_view pattern, Reach reach);
/// Replaces the first match, or with `Reach::Most` all of them.
std::string with_replacement(const std::string& value, std::string_view pattern,
                             std::string_view by, Reach reach);

}  // namespace graft
