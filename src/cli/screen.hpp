#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace graft {

struct ScreenSize {
    std::size_t columns = 80;
    std::size_t rows = 24;
};

/// Returns nothing unless `fd` is a terminal.
std::optional<ScreenSize> screen_of(int fd);

/// Cuts the end off a text that has more than `width` characters, and marks the cut.
std::string cut_to_width(std::string_view text, std::size_t width);

/// The same, but cuts out the middle, since names often differ only in their ends.
std::string cut_middle_to_width(std::string_view text, std::size_t width);

std::string padded_to_width(std::string_view text, std::size_t width);

}  // namespace graft
