#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/output/output.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

constexpr double kLeft = 46;
constexpr double kRight = 352;
constexpr double kTop = 8;
constexpr double kBottom = 92;

struct Dot {
    const Origin* origin = nullptr;
    double value = 0;
};

std::vector<Dot> dots_of(const Measurement& measurement, const History& history,
                         std::size_t nights) {
    std::vector<Dot> dots;
    if (const auto series = history.series.find(measurement.spec.id);
        series != history.series.end()) {
        for (const History::Point& point : series->second.points) {
            if (!history.runs[point.run].is_rerun_of(measurement.origin)) {
                dots.push_back({.origin = &history.runs[point.run], .value = point.value});
            }
        }
    }
    dots.push_back({.origin = &measurement.origin, .value = measurement.value});
    dots.erase(dots.begin(),
               dots.end() - static_cast<std::ptrdiff_t>(std::min(dots.size(), nights)));
    return dots;
}

std::string describe(const Dot& dot, const std::string& unit) {
    const auto or_unknown = [](const std::string& text) {
        return text.empty() ? "unknown" : brief_cell(text);
    };
    return escape_markup(fmt::format("{}: {}\nimage {}\ncommit {}", dot.origin->day(),
                                     format_value(dot.value, unit), or_unknown(dot.origin->image),
                                     or_unknown(dot.origin->commit)));
}

}  // namespace

std::string plot_trend(const Comparison& comparison, const History& history, std::size_t nights) {
    const MetricSpec& spec = comparison.measurement.spec;
    const std::vector<Dot> dots = dots_of(comparison.measurement, history, nights);
    const double baseline = comparison.expected.baseline.value_or(comparison.measurement.value);
    const double margin = std::max(std::abs(baseline) * spec.tolerance.share, spec.tolerance.floor);
    const auto [least, most] = std::ranges::minmax(dots, {}, &Dot::value);
    const double low = std::min(least.value, baseline - margin);
    const double high = std::max(most.value, baseline + margin);
    const auto y = [&](double value) {
        return kBottom - (kBottom - kTop) * (high > low ? (value - low) / (high - low) : 0.5);
    };
    const double step =
        (kRight - kLeft) / static_cast<double>(std::max<std::size_t>(dots.size() - 1, 1));

    std::string svg = fmt::format(R"(<svg viewBox="0 0 360 110" role="img" aria-label="{}">)",
                                  escape_markup(brief_cell(spec.id.name())));
    if (comparison.expected.baseline) {
        svg += fmt::format(
            R"(<rect x="{0}" y="{2:.1f}" width="{1}" height="{3:.1f}"/><path class="baseline" d="M{0} {4:.1f}h{1}"/>)",
            kLeft, kRight - kLeft, y(baseline + margin),
            y(baseline - margin) - y(baseline + margin), y(baseline));
    }
    std::string line;
    std::string circles;
    for (std::size_t i = 0; i < dots.size(); ++i) {
        const double x = kRight - step * static_cast<double>(dots.size() - 1 - i);
        line += fmt::format("{:.1f},{:.1f} ", x, y(dots[i].value));
        circles +=
            fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"{}><title>{}</title></circle>)", x,
                        y(dots[i].value), i + 1 == dots.size() ? 4 : 2,
                        spec.tolerance.is_worse(dots[i].value, baseline) ? R"( class="worse")" : "",
                        describe(dots[i], spec.unit));
    }
    return svg +
           fmt::format(
               R"(<polyline points="{}"/>{}<text x="0" y="12">{}</text><text x="0" y="95">{}</text>)"
               R"(<text x="{}" y="108">{}</text><text x="360" y="108" text-anchor="end">{}</text></svg>)",
               line, circles, format_value(high, ""), format_value(low, ""), kLeft,
               dots.size() > 1 ? dots.front().origin->day() : "", dots.back().origin->day());
}

}  // namespace graft
