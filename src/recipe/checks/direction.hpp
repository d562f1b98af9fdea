#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace graft {

/// Which way a metric improves.
enum class Direction : std::uint8_t { Higher, Lower, Unknown };
inline constexpr std::array<std::string_view, 3> kDirections{"higher", "lower", "unknown"};

std::string_view to_string(Direction direction);

bool is_time_unit(std::string_view unit);

/// A time is better when lower and a rate when higher. A metric with one bound improves away from
/// it. The direction is unknown where neither tells, and where the two disagree.
Direction infer_direction(std::string_view unit, bool has_min, bool has_max);

}  // namespace graft
