#pragma once

#include "support/os/file.hpp"
#include "support/progress.hpp"

namespace graft {

struct Diagnosis {
    enum class Level : std::uint8_t {
        Fine,
        Limited,  ///< Something optional is missing.
        Mended,
        Broken,
    };

    std::string topic;
    Level level = Level::Fine;
    std::string detail;
    std::string remedy;
};

/// Tries each requirement for real. This enters a sandbox, so no thread may exist yet.
std::vector<Diagnosis> examine_machine(const fs::path& home, Reporter& reporter);

/// Verifies the store, mends what can be made again, and clears what killed processes left. Throws
/// if another graft is using it.
std::vector<Diagnosis> examine_store(const fs::path& home, Reporter& reporter);

}  // namespace graft
