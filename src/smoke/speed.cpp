#include "smoke/speed.hpp"

#include <algorithm>

namespace graft::smoke {
namespace {

void require_at_least(double least, const std::string& standard, std::size_t metric,
                      Findings& gpu) {
    const double found = gpu.measurements.at(metric).median;
    if (gpu.verdict == Verdict::Passed && found < least) {
        const MetricInfo& info = kMetrics.at(metric);
        const std::string speed =
            found > 0 ? "is " + number_text(found) + " " + std::string(info.unit) + ", below "
                      : "was not measured, and so cannot meet ";
        gpu.judge(Verdict::TooSlow, "its " + std::string(info.name) + " " + speed + standard);
    }
}

/// Returns the median among the other GPUs of this model and size, or zero if there are none.
double siblings_speed(const Findings& gpu, std::size_t metric, std::span<const Findings> gpus) {
    std::vector<double> speeds;
    for (const Findings& other : gpus) {
        // A partition of a card has its name, but less of its memory.
        const bool is_alike =
            other.name.str() == gpu.name.str() &&
            std::max(other.memory, gpu.memory) / 10 * 9 <= std::min(other.memory, gpu.memory);
        if (&other != &gpu && is_alike && other.measurements.at(metric).median > 0) {
            speeds.push_back(other.measurements.at(metric).median);
        }
    }
    std::ranges::sort(speeds);
    return speeds.empty() ? 0 : speeds[speeds.size() / 2];
}

}  // namespace

void judge_speed(const Options& options, std::span<Findings> gpus) {
    for (Findings& gpu : gpus) {
        const std::string own = gpu.architecture.str();
        if (!options.floors.empty() &&
            std::ranges::count(options.floors, own, &Floor::architecture) == 0) {
            warn("none of the floors is for " + own);
        }
        for (const auto& [architecture, metric, value] : options.floors) {
            if (architecture == own) {
                require_at_least(value, "the floor of " + number_text(value), metric, gpu);
            }
        }
        for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
            const double usual =
                kMetrics.at(metric).is_gpus_own ? siblings_speed(gpu, metric, gpus) : 0;
            require_at_least(
                options.siblings * usual,
                number_text(options.siblings) + " of its siblings' " + number_text(usual), metric,
                gpu);
        }
    }
}

}  // namespace graft::smoke
