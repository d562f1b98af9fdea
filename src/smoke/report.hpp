#pragma once

#include <span>
#include <string>

#include "smoke/metrics.hpp"

namespace graft::smoke {

enum class Verdict : std::uint8_t {
    Unknown,
    Passed,
    NoGpu,
    NoPermission,
    NoRuntime,
    CompileFailure,
    WrongResult,
    Fault,
    Hang,
    LowMemory,
    TooSlow
};

/// Text of a fixed size, for memory that two processes share.
class Text {
public:
    void set(std::string_view text);
    [[nodiscard]] std::string str() const { return bytes_.data(); }

private:
    std::array<char, 1024> bytes_{};
};

struct Measurement {
    /// The median is zero until it has been measured.
    double median = 0;
    /// The interquartile range, as a share of the median.
    double spread = 0;
};

/// A worker process fills in its findings as it goes, so a crash loses nothing.
struct Findings {
    Verdict verdict = Verdict::Unknown;
    Text reason;
    /// What the worker is doing, as in "running matmul".
    Text activity;

    Text runtime_version;
    Text compiler_version;
    Text rocblas_version;
    Text hipblaslt_version;
    int gpu_count = 0;

    Text name;
    Text architecture;
    Text pci_address;
    std::size_t memory = 0;
    std::size_t free_memory = 0;
    std::array<Measurement, kMetrics.size()> measurements{};

    Measurement& measurement(Metric metric) {
        return measurements.at(static_cast<std::size_t>(metric));
    }
    void judge(Verdict found, std::string_view why);
    /// Ends the worker.
    [[noreturn]] void fail(Verdict found, std::string_view why);
};

struct Libraries {
    /// "hip" or "cuda"; empty if neither was found.
    std::string api;
    std::string runtime;
    std::string compiler;
    /// hiprtc loads its back end by a versioned name, which torch's copy does not have as a file.
    std::string back_end;
    /// These are empty if the image has none, or if they are not to be tried.
    std::string rocblas;
    std::string hipblaslt;
};

/// `overall` has the verdict and the versions.
std::string report_as_json(const Findings& overall, const Libraries& libraries,
                           std::span<const Findings> gpus);

void warn(const std::string& problem);

/// Formats a number with four significant digits.
std::string number_text(double value);

}  // namespace graft::smoke
