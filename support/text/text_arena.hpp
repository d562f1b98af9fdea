#pragma once

#include <algorithm>
#include <memory_resource>
#include <string_view>

namespace graft {

/// Holds many short texts end to end, without the overhead that a string has for each.
class TextArena {
public:
    /// The copy lasts as long as the arena. A NUL follows it, so a name needs only its `data()`.
    std::string_view keep(std::string_view text) {
        auto* copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
        *std::ranges::copy(text, copy).out = '\0';
        return {copy, text.size()};
    }

private:
    std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace graft
