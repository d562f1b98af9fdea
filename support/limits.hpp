#pragma once

#include <cstdint>
#include <string_view>

#include "support/stream.hpp"

namespace graft {

// Whatever graft reads has limits, which docs/reliability.md lists. Past one, it is bad input.

inline constexpr std::uint64_t kGiB = 1024 * kMiB;

/// Throws "it has more than 100 <things>".
void require_count_within(std::uint64_t count, std::uint64_t limit, std::string_view things);
/// Throws "<what> is larger than 4 MiB".
void require_size_within(std::uint64_t size, std::uint64_t limit, std::string_view what);

/// Counts the pages of a listing, which a server could make endless.
class PageCounter {
public:
    void add();

private:
    std::uint64_t pages_ = 0;
};

}  // namespace graft
