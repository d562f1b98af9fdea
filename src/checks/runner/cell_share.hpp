#pragma once

#include "recipe/checks/suite.hpp"
#include "runtime/devices/gpu_reservation.hpp"

namespace graft {

/// What a cell has of the machine while it runs: its GPUs, and its turn on the host's network.
class CellShare {
public:
    /// Where a cell runs, beside which others.
    enum class Setting : std::uint8_t {
        OneAtATime,
        SideBySide,
        /// In the job's own container, whose devices and network no option changes.
        Here,
    };

    CellShare() = default;
    /// Waits for both. Throws if the machine can never give the cell its GPUs. A cell has them to
    /// itself if it states their number, if it measures, or if others run beside it.
    CellShare(const Check& cell, const ContainerSettings& container, Setting setting,
              Reporter& reporter);

    [[nodiscard]] const std::vector<MachineGpu>& gpus() const { return reservation_.gpus(); }
    /// The devices for the cell's container, which lack every GPU but its own.
    [[nodiscard]] const DeviceSet& devices() const { return devices_; }

private:
    Fd network_turn_;
    GpuReservation reservation_;
    DeviceSet devices_;
};

/// The container's options, with all GPUs for a check that needs some if the options name none.
ContainerOptions options_for(const ContainerSettings& container, bool needs_gpu);

}  // namespace graft
