#include "support/version.hpp"

namespace graft {

std::string_view own_version() {
    return GRAFT_VERSION;
}

std::string_view own_commit() {
    return
#include "commit.inc"
        ;
}

}  // namespace graft
