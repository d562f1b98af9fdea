#include "support/lender.hpp"

namespace graft {

std::size_t Lender::read(std::span<char> buffer) {
    const std::string_view bytes = lend(buffer);
    return bytes.data() == buffer.data() ? bytes.size() : bytes.copy(buffer.data(), buffer.size());
}

std::string_view borrow(Source& source, std::span<char> spare) {
    auto* lender = dynamic_cast<Lender*>(&source);
    return lender != nullptr ? lender->lend(spare)
                             : std::string_view(spare.data(), source.read(spare));
}

std::string_view take_front(std::string_view& bytes, std::size_t count) {
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(front.size());
    return front;
}

}  // namespace graft
