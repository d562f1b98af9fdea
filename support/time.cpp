#include "support/time.hpp"

#include <array>
#include <ctime>

namespace graft {

UnixTime now() {
    return std::time(nullptr);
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

}  // namespace graft
