#include "cli/screen.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "support/text/encoding.hpp"

namespace graft {
namespace {

constexpr std::string_view kCutMark = "...";

}  // namespace

std::optional<ScreenSize> screen_of(int fd) {
    winsize size{};
    if (ioctl(fd, TIOCGWINSZ, &size) != 0) {
        return std::nullopt;
    }
    return size.ws_col > 0 && size.ws_row > 0
               ? ScreenSize{.columns = size.ws_col, .rows = size.ws_row}
               : ScreenSize();
}

std::string cut_to_width(std::string_view text, std::size_t width) {
    if (count_characters(text) <= width || width <= kCutMark.size()) {
        return std::string(first_characters(text, width));
    }
    return fmt::format("{}{}", first_characters(text, width - kCutMark.size()), kCutMark);
}

std::string cut_middle_to_width(std::string_view text, std::size_t width) {
    const std::size_t length = count_characters(text);
    if (length <= width || width <= kCutMark.size()) {
        return cut_to_width(text, width);
    }
    const std::size_t head = (width - kCutMark.size()) / 3;
    const std::size_t tail = width - kCutMark.size() - head;
    return fmt::format("{}{}{}", first_characters(text, head), kCutMark,
                       text.substr(first_characters(text, length - tail).size()));
}

std::string padded_to_width(std::string_view text, std::size_t width) {
    return std::string(text).append(width - std::min(width, count_characters(text)), ' ');
}

}  // namespace graft
