#include "support/time.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {

UnixTime now() {
    return std::time(nullptr);
}

UnixMilliseconds now_in_milliseconds() {
    using std::chrono::milliseconds;
    return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

UnixTime boot_time() {
    timespec uptime{};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return now() - uptime.tv_sec;
}

std::string format_time(UnixTime time, const char* format) {
    std::tm fields{};
    gmtime_r(&time, &fields);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

std::string to_rfc3339(UnixTime time) {
    return format_time(time, "%Y-%m-%dT%H:%M:%SZ");
}

std::optional<UnixTime> parse_rfc3339(std::string_view text) {
    const std::string terminated(text);
    std::tm fields{};
    const char* end = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
    std::string_view zone = end == nullptr ? "" : end;
    if (consume_prefix(zone, ".")) {
        zone.remove_prefix(std::min(zone.find_first_not_of("0123456789"), zone.size()));
    }
    std::tm offset{};
    end = zone.empty() ? nullptr : strptime(zone.begin(), "%z", &offset);
    if (end != zone.end() || end == nullptr) {
        return std::nullopt;
    }
    return timegm(&fields) - offset.tm_gmtoff;
}

std::chrono::seconds parse_duration(std::string_view text) {
    constexpr std::uint64_t kLargest = 1'000'000'000;  // 31 years: it must fit in nanoseconds
    constexpr std::string_view kUnits = "smhdw";
    constexpr std::array<std::uint64_t, kUnits.size()> kSeconds{1, 60, 3600, 86'400, 604'800};
    std::string_view rest = text;
    std::uint64_t total = 0;
    while (const auto count = consume_number(rest)) {
        const std::size_t unit = rest.empty() ? std::string_view::npos : kUnits.find(rest.front());
        const bool has_unit = unit != std::string_view::npos;
        rest.remove_prefix(has_unit ? 1 : 0);
        total += std::min(*count, kLargest + 1) * (has_unit ? kSeconds.at(unit) : 1);
    }
    if (!rest.empty() || total == 0 || total > kLargest) {
        throw Error::bad_input("'{}' is not a duration", text)
            .with_hint("write one such as 45s, 90m, 1h30m or 14d, up to 31 years");
    }
    return std::chrono::seconds(total);
}

std::string parse_day(const std::string& text) {
    const auto time = parse_rfc3339(text + "T00:00:00Z");
    if (!time || format_time(*time, "%F") != text) {
        throw Error::bad_input("'{}' is not a date", text)
            .with_hint("write one such as 2027-03-01");
    }
    return text;
}

}  // namespace graft
