#pragma once

#include <cstdint>
#include <string>

namespace graft {

/// Seconds since 1970, UTC.
using UnixTime = std::int64_t;

UnixTime now();
/// `format` is strftime's; the time zone is UTC.
std::string format_time(UnixTime time, const char* format);
std::string to_rfc3339(UnixTime time);

}  // namespace graft
