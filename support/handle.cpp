#include "support/handle.hpp"

#include <unistd.h>

namespace graft {

void Fd::close() noexcept {
    if (fd_ >= 0) {
        ::close(std::exchange(fd_, -1));
    }
}

}  // namespace graft
