#pragma once

#include <cstdint>

#include "layers/files/merged_view.hpp"

namespace graft {

/// The image's C library, which decides what manylinux and musllinux wheels fit.
struct Libc {
    enum class Kind : std::uint8_t { Unknown, Glibc, Musl };

    Kind kind = Kind::Unknown;
    /// The N of glibc 2.N or musl 1.N.
    std::uint64_t minor = 0;
};

/// `machine` is as uname gives it.
Libc find_libc(const MergedView& files, const std::string& machine);

}  // namespace graft
