#include "recipe/checks/direction.hpp"

#include <algorithm>

#include "support/text/strings.hpp"

namespace graft {
namespace {

Direction direction_of_unit(std::string_view spelling) {
    const std::string unit = replace_all(to_lower(trim(spelling)), " per ", "/");
    const std::vector<std::string_view> parts = split(unit, '/');
    const bool is_time = is_time_unit(cut(unit, "/").before);
    const bool is_per_time =
        parts.size() > 1 && std::any_of(parts.begin() + 1, parts.end(), is_time_unit);
    if (is_time != is_per_time) {
        return is_time ? Direction::Lower : Direction::Higher;
    }
    const bool is_rate = unit.ends_with("flops") || unit.ends_with("bps") ||
                         is_one_of(unit, {"fps", "qps", "rps", "tps", "iops", "tops"});
    return is_rate ? Direction::Higher : Direction::Unknown;
}

}  // namespace

std::string_view to_string(Direction direction) {
    return kDirections.at(static_cast<std::size_t>(direction));
}

bool is_time_unit(std::string_view unit) {
    const std::string text = to_lower(trim(unit));
    std::string_view name = text;
    if (name.size() > 3) {
        consume_suffix(name, "s");  // a plural
    }
    return is_one_of(
        name, {"ns", "us", "\u00b5s", "\u03bcs", "ms", "s", "nsec", "usec", "msec", "sec",
               "nanosecond", "microsecond", "millisecond", "second", "min", "minute", "h", "hour"});
}

Direction infer_direction(std::string_view unit, bool has_min, bool has_max) {
    const Direction of_unit = direction_of_unit(unit);
    if (has_min == has_max) {
        return of_unit;
    }
    const Direction of_bound = has_min ? Direction::Higher : Direction::Lower;
    return of_unit == Direction::Unknown || of_unit == of_bound ? of_bound : Direction::Unknown;
}

}  // namespace graft
