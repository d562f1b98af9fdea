#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace graft {

/// A Python project's version (PEP 440).
struct Version {
    std::uint64_t epoch = 0;
    std::vector<std::uint64_t> release;
    /// 'a', 'b' or 'r' (for rc), and its number.
    std::optional<std::pair<char, std::uint64_t>> pre;
    std::optional<std::uint64_t> post;
    std::optional<std::uint64_t> dev;
    /// What follows '+', with dots as separators. It takes no part in ordering.
    std::string local;

    static std::optional<Version> parse(std::string_view text);
};

/// Whether a version meets specifiers such as ">=1.2,!=1.3.*". Pre-releases count, as they do for
/// what is already installed. Throws if the specifiers are malformed.
bool satisfies(std::string_view version, std::string_view specifiers);

}  // namespace graft
