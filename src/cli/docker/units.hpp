#pragma once

#include <string>

#include "support/time.hpp"

// Sizes and times as Docker spells them for people.
namespace graft {

/// Such as "1.25GB".
std::string dockers_size(std::uint64_t bytes);
/// The time since then, such as "About a minute" or "3 weeks".
std::string dockers_age(UnixTime then);
/// Such as "2026-01-31 12:00:00 +0000 UTC".
std::string dockers_time(UnixTime time);

}  // namespace graft
