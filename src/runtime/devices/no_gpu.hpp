#pragma once

#include "support/error.hpp"

namespace graft {

/// A container wants a GPU, and the machine has none at all.
class NoGpu : public Error {
public:
    /// All that a check's result says of it. `graft doctor` gives the rest.
    static constexpr const char* kReason = "no GPU was found";

    NoGpu()
        : Error(
              ErrorKind::NotFound,
              fmt::format("{}: there is neither /dev/kfd with a render node, nor a CDI device",
                          kReason),
              "load the amdgpu driver or, for NVIDIA, run 'nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml'") {
    }
};

}  // namespace graft
