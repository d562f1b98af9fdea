#pragma once

#include <vector>

#include "runtime/devices/gpus.hpp"
#include "support/handle.hpp"
#include "support/progress.hpp"

namespace graft {

/// GPUs that every graft process on the machine knows to be taken. The lock is on each GPU's own
/// device node, so it serves all users and stores, and the kernel drops it if its process dies.
class GpuReservation {
public:
    enum class Use : std::uint8_t {
        Shared,  ///< With other containers, as in Docker, but with nobody who needs it alone.
        Alone,
    };

    GpuReservation() = default;
    /// Waits until `count` of the GPUs are free at once, and takes the first such. `who` starts the
    /// note about waiting.
    GpuReservation(const std::vector<MachineGpu>& pool, std::size_t count, Use use,
                   std::string_view who, Reporter* reporter);

    static GpuReservation shared(const std::vector<MachineGpu>& gpus, std::string_view who,
                                 Reporter* reporter) {
        return {gpus, gpus.size(), Use::Shared, who, reporter};
    }

    [[nodiscard]] const std::vector<MachineGpu>& gpus() const { return gpus_; }

private:
    std::vector<MachineGpu> gpus_;
    std::vector<Fd> locks_;
};

}  // namespace graft
