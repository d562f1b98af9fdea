#include "support/limits.hpp"

#include <fmt/core.h>

#include "support/error.hpp"

namespace graft {
namespace {

constexpr const char* kHint = "graft limits what it reads; docs/reliability.md lists the limits";

std::string round_size(std::uint64_t size) {
    for (const auto& [unit, name] : {std::pair(kGiB, "GiB"), {kMiB, "MiB"}, {kKiB, "KiB"}}) {
        if (size % unit == 0) {
            return fmt::format("{} {}", size / unit, name);
        }
    }
    return fmt::format("{} bytes", size);
}

}  // namespace

void require_count_within(std::uint64_t count, std::uint64_t limit, std::string_view things) {
    if (count > limit) {
        throw Error::bad_input("it has more than {} {}", limit, things).with_hint(kHint);
    }
}

void require_size_within(std::uint64_t size, std::uint64_t limit, std::string_view what) {
    if (size > limit) {
        throw Error::bad_input("{} is larger than {}", what, round_size(limit)).with_hint(kHint);
    }
}

void PageCounter::add() {
    constexpr std::uint64_t kMaxPages = 2000;
    require_count_within(++pages_, kMaxPages, "pages");
}

}  // namespace graft
