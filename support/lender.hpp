#pragma once

#include "support/stream.hpp"

namespace graft {

/// A source that may have its bytes in memory anyway, and can then spare its reader a copy.
class Lender : public Source {
public:
    /// Like `read`, but the bytes need not be put in `spare`. They last until the next call.
    virtual std::string_view lend(std::span<char> spare) = 0;
    std::size_t read(std::span<char> buffer) final;
};

/// The next bytes of any source: lent if it can do that, and otherwise read into `spare`.
std::string_view borrow(Source& source, std::span<char> spare);

/// Removes and returns up to `count` bytes from the front of `bytes`.
std::string_view take_front(std::string_view& bytes, std::size_t count);

}  // namespace graft
