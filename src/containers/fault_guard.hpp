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
    explicit FaultGuard(const Container& container);

    /// Returns `outcome`, unless the container's layer server has had a fault. An earlier one
    /// counts too, since a process that was denied a file may live on, or have left wrong files
    /// behind.
    [[nodiscard]] Outcome judge(Outcome outcome) const;

private:
    std::unique_ptr<ServerWatch> watch_;
};

}  // namespace graft
