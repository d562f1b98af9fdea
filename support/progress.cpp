#include "support/progress.hpp"

#include <chrono>
#include <cmath>

namespace graft {

std::shared_ptr<Activity> Reporter::begin(std::string label, std::uint64_t total) {
    auto activity = std::make_shared<Activity>();
    activity->label = std::move(label);
    activity->total = total;
    show(activity);
    return activity;
}

SourcePtr Reporter::track(SourcePtr source, std::string label, std::uint64_t total) {
    return source_from([source = std::move(source),
                        activity = begin(std::move(label), total)](std::span<char> buffer) {
        const std::size_t count = source->read(buffer);
        activity->done += count;
        return count;
    });
}

std::string format_duration(double seconds) {
    constexpr double kShownInTenths = 9.95;
    if (seconds < kShownInTenths) {
        return fmt::format("{:.1f} s", seconds);
    }
    const std::chrono::hh_mm_ss time(std::chrono::seconds(std::llround(seconds)));
    if (time.hours().count() > 0) {
        return fmt::format("{} h {} min", time.hours().count(), time.minutes().count());
    }
    return time.minutes().count() > 0
               ? fmt::format("{} min {} s", time.minutes().count(), time.seconds().count())
               : fmt::format("{} s", time.seconds().count());
}

}  // namespace graft
