#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Also read by graft, to check a recipe's floors.
namespace graft::smoke {

enum class Metric : std::uint8_t { Bandwidth, Matmul, Reduction, ToDevice, ToHost, Launches };

struct MetricInfo {
    std::string_view name;
    /// More is always better.
    std::string_view unit;
    /// If not, GPUs that are measured at once compete for the host, and cannot be compared.
    bool is_gpus_own = false;
};

/// In the order of `Metric`.
inline constexpr std::array<MetricInfo, 6> kMetrics{
    {{.name = "bandwidth", .unit = "GB/s", .is_gpus_own = true},
     {.name = "matmul", .unit = "TFLOP/s", .is_gpus_own = true},
     {.name = "reduction", .unit = "GB/s", .is_gpus_own = true},
     {.name = "to_device", .unit = "GB/s"},
     {.name = "to_host", .unit = "GB/s"},
     {.name = "launches", .unit = "1/ms"}}};

}  // namespace graft::smoke
