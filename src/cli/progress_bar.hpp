#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "support/progress.hpp"
#include "support/time.hpp"

namespace graft {

/// Describes an activity, with its rate and the time that is left.
class ProgressBar {
public:
    explicit ProgressBar(std::weak_ptr<const Activity> activity) : activity_(std::move(activity)) {}

    [[nodiscard]] bool has_ended() const { return activity_.expired(); }
    /// Gives a row of at most `width` characters, or without a width a plain line for a log.
    /// Returns nothing once the activity has ended.
    [[nodiscard]] std::optional<std::string> draw(std::optional<std::size_t> width);

private:
    struct Sample {
        double seconds = 0;
        std::uint64_t done = 0;
    };

    /// Returns the bytes a second of the last few seconds, or nothing if it is too early to tell.
    std::optional<double> measure_rate(std::uint64_t done);

    std::weak_ptr<const Activity> activity_;
    Stopwatch watch_;
    std::deque<Sample> samples_{Sample()};
};

}  // namespace graft
