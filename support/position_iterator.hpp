#pragma once

#include <cstddef>

namespace graft {

/// Lets a `for` loop go over a packed sequence, whose `operator[]` makes each element anew.
template <typename Sequence>
struct PositionIterator {
    const Sequence* sequence;
    std::size_t position;

    auto operator*() const { return (*sequence)[position]; }
    PositionIterator& operator++() {
        ++position;
        return *this;
    }
    bool operator==(const PositionIterator&) const = default;
};

}  // namespace graft
