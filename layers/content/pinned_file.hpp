#pragma once

#include <string>

#include "support/digest.hpp"
#include "support/os/file.hpp"

namespace graft {

/// A file of the host, open, with the digest that it had then.
struct PinnedFile {
    InputFile file;
    Digest digest;
    /// What the user calls it.
    std::string name;
};

}  // namespace graft
