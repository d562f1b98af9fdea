#pragma once

namespace graft {

/// Makes one visitor for `std::visit` out of several lambdas.
template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};

}  // namespace graft
