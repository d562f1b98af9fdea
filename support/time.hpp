#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

/// Seconds since 1970, UTC.
using UnixTime = std::int64_t;

using UnixMilliseconds = std::int64_t;

UnixTime now();
UnixMilliseconds now_in_milliseconds();
UnixTime boot_time();
/// `format` is strftime's; the time zone is UTC.
std::string format_time(UnixTime time, const char* format);
std::string to_rfc3339(UnixTime time);

/// Fractions of a second are dropped.
std::optional<UnixTime> parse_rfc3339(std::string_view text);

/// Returns `text` if it is a real date in the form YYYY-MM-DD, and throws otherwise.
std::string parse_day(const std::string& text);

/// Parses a duration such as "90", "45s", "1h30m", "14d" or "2w".
std::chrono::seconds parse_duration(std::string_view text);

class Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(Clock::now() - started_).count();
    }

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point started_ = Clock::now();
};

}  // namespace graft
