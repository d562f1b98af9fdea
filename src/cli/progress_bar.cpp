#include "cli/progress_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/plain_text.hpp"
#include "cli/screen.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The words of a bar. Those that are not known are empty.
struct BarFigures {
    std::string amount;
    std::string rate;
    std::string time;
};

/// The amount takes the total's unit, as in "0.3/1.2 GB".
std::string share_of_total(std::uint64_t done, std::uint64_t total) {
    constexpr double kUnitStep = 1000;
    constexpr double kLargestFigure = 999.95;
    double unit = 1;
    while (static_cast<double>(total) / unit >= kLargestFigure) {
        unit *= kUnitStep;
    }
    return fmt::format("{:.{}f}/{}", static_cast<double>(done) / unit, unit > 1 ? 1 : 0,
                       format_size(total));
}

/// An estimate deserves only one unit.
std::string time_left(double seconds) {
    constexpr double kMinute = 60;
    constexpr double kLargestFigure = 99;
    if (seconds <= kLargestFigure) {
        return fmt::format("{:.0f} s left", std::ceil(seconds));
    }
    const double minutes = seconds / kMinute;
    return minutes <= kLargestFigure
               ? fmt::format("{:.0f} min left", minutes)
               : fmt::format("{:.0f} h left", std::min(minutes / kMinute, kLargestFigure));
}

BarFigures figures_for(std::uint64_t done, std::uint64_t total, std::optional<double> rate,
                       double elapsed) {
    BarFigures figures;
    if (rate && done > 0) {
        figures.rate = format_size(static_cast<std::uint64_t>(*rate)) + "/s";
    }
    if (total == 0) {
        figures.amount = done > 0 ? format_size(done) : "";
        figures.time = format_duration(elapsed);
    } else {
        figures.amount = share_of_total(done, total);
        if (rate && *rate > 0 && done < total) {
            figures.time = time_left(static_cast<double>(total - done) / *rate);
        }
    }
    return figures;
}

std::string listed_figures(const BarFigures& figures) {
    Strings known{figures.amount, figures.rate, figures.time};
    std::erase(known, "");
    return join(known, ", ");
}

/// Each part has a fixed width, so that rows line up and nothing jumps. A narrow terminal loses the
/// bar itself.
std::string bar_row(const std::string& label, const BarFigures& figures,
                    std::optional<double> share, std::size_t width) {
    constexpr std::size_t kLeastRoom = 24;
    constexpr std::size_t kMostRoom = 96;
    constexpr std::string_view kFrame = " [] ";
    const std::string columns =
        fmt::format("{:>14} {:>10} {:>11}", figures.amount, figures.rate, figures.time);
    if (!share || width < columns.size() + kFrame.size() + kLeastRoom) {
        const std::string ending = ": " + listed_figures(figures);
        return cut_to_width(cut_to_width(label, width - std::min(width, ending.size())) + ending,
                            width);
    }
    const std::size_t room = std::min(width - columns.size() - kFrame.size(), kMostRoom);
    const std::size_t cells = room * 2 / 5;
    const auto filled = static_cast<std::size_t>(*share * static_cast<double>(cells));
    return fmt::format("{} [{:<{}}] {}",
                       padded_to_width(cut_to_width(label, room - cells), room - cells),
                       std::string(filled, '='), cells, columns);
}

}  // namespace

std::optional<std::string> ProgressBar::draw(std::optional<std::size_t> width) {
    const auto activity = activity_.lock();
    if (!activity) {
        return std::nullopt;
    }
    const std::uint64_t total = activity->total;
    const std::uint64_t done =
        total == 0 ? activity->done.load() : std::min(activity->done.load(), total);
    const BarFigures figures = figures_for(done, total, measure_rate(done), watch_.seconds());
    const std::string label = printable(activity->label);
    if (!width) {
        return fmt::format("{}: {}", label, listed_figures(figures));
    }
    const auto share = total == 0
                           ? std::nullopt
                           : std::optional(static_cast<double>(done) / static_cast<double>(total));
    return bar_row(label, figures, share, *width);
}

std::optional<double> ProgressBar::measure_rate(std::uint64_t done) {
    constexpr double kWindowSeconds = 5;
    constexpr double kLeastSeconds = 0.5;
    const Sample latest{.seconds = watch_.seconds(), .done = done};
    if (done < samples_.back().done) {
        samples_.clear();  // a transfer has started again
    }
    samples_.push_back(latest);
    while (samples_.size() > 2 && latest.seconds - samples_[1].seconds >= kWindowSeconds) {
        samples_.pop_front();
    }
    const double seconds = latest.seconds - samples_.front().seconds;
    return seconds < kLeastSeconds
               ? std::nullopt
               : std::optional(static_cast<double>(done - samples_.front().done) / seconds);
}

}  // namespace graft
