#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// graft includes this header too, to check a recipe's settings.
namespace graft::smoke {

enum class Metric : std::uint8_t {
    Bandwidth,
    Matmul,
    Reduction,
    ToDevice,
    ToHost,
    Launches,
    Rocblas,
    Hipblaslt,
    ToPeer
};

struct MetricInfo {
    std::string_view name;
    /// In every unit, more is better.
    std::string_view unit;
    /// False if GPUs that are measured at once compete for the host, and so cannot be compared.
    /// A library's product is so short that the host's speed shows in it too.
    bool is_gpus_own = false;
};

/// The entries are in the order of `Metric`.
inline constexpr std::array<MetricInfo, 9> kMetrics{
    {{.name = "bandwidth", .unit = "GB/s", .is_gpus_own = true},
     {.name = "matmul", .unit = "TFLOP/s", .is_gpus_own = true},
     {.name = "reduction", .unit = "GB/s", .is_gpus_own = true},
     {.name = "to_device", .unit = "GB/s"},
     {.name = "to_host", .unit = "GB/s"},
     {.name = "launches", .unit = "1/ms"},
     {.name = "rocblas", .unit = "TFLOP/s"},
     {.name = "hipblaslt", .unit = "TFLOP/s"},
     {.name = "to_peer", .unit = "GB/s"}}};

/// The image's libraries that are tried unless a recipe names fewer.
inline constexpr std::array<std::string_view, 2> kLibraryNames{"rocblas", "hipblaslt"};

}  // namespace graft::smoke
