#include "cli/docker/units.hpp"

#include <fmt/core.h>

#include <array>

namespace graft {

std::string dockers_size(std::uint64_t bytes) {
    constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB", "PB"};
    auto size = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < kUnits.size(); ++unit) {
        size /= 1000;
    }
    return fmt::format("{:.3g}{}", size, kUnits.at(unit));
}

std::string dockers_age(UnixTime then) {
    struct Unit {
        const char* name;
        UnixTime seconds;
        /// The next unit takes over at this many.
        UnixTime most;
        const char* one;
    };
    constexpr UnixTime kDay = 86'400;
    // NOLINTBEGIN(modernize-use-designated-initializers): one unit a line
    constexpr auto kUnits = std::to_array<Unit>({
        {"seconds", 1, 60, "1 second"},
        {"minutes", 60, 60, "About a minute"},
        {"hours", 3600, 48, "About an hour"},
        {"days", kDay, 14, ""},
        {"weeks", 7 * kDay, 9, ""},
        {"months", 30 * kDay, 25, ""},
    });
    // NOLINTEND(modernize-use-designated-initializers)
    const UnixTime age = now() - then;
    if (age < 1) {
        return "Less than a second";
    }
    for (const auto& [name, seconds, most, one] : kUnits) {
        if (const UnixTime count = age / seconds; count < most) {
            return count == 1 ? one : fmt::format("{} {}", count, name);
        }
    }
    return fmt::format("{} years", age / (365 * kDay));
}

std::string dockers_time(UnixTime time) {
    return format_time(time, "%F %T +0000 UTC");
}

}  // namespace graft
