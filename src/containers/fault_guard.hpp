#pragma once

#include "containers/container.hpp"
#include "runtime/runc.hpp"

namespace graft {

/// A process's exit status, or why there is none that can be believed.
using Outcome = std::variant<int, StartFailure>;

/// Docker's status for a failure of its own.
inline constexpr int kOwnFailure = 125;

/// Keeps a process that was denied some of its image's files from passing for a success.
class FaultGuard {
public:
    enum class Since : std::uint8_t { Mount, Now };

    FaultGuard(const Container& container, Since since);

    /// Returns `outcome`, unless the container's layer server has had a fault.
    [[nodiscard]] Outcome judge(Outcome outcome) const;

private:
    std::unique_ptr<ServerWatch> watch_;
    std::uint64_t known_faults_;
};

}  // namespace graft
