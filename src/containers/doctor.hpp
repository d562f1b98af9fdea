#pragma once

#include "support/file.hpp"
#include "support/progress.hpp"

namespace graft {

struct Finding {
    enum class Level : std::uint8_t {
        Fine,
        Limited,  ///< Something optional is missing.
        Broken,
    };

    std::string topic;
    Level level = Level::Fine;
    std::string detail;
    std::string remedy;
};

/// Tries each thing for real, and so enters a sandbox: see there.
std::vector<Finding> examine_machine(const fs::path& home, Reporter& reporter);

}  // namespace graft
