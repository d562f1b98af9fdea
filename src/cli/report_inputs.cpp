#include "cli/report_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/history/history_file.hpp"
#include "support/text/strings.hpp"

namespace graft {

ToleranceOverrides tolerances_from(const Arguments& arguments) {
    ToleranceOverrides overrides;
    for (const std::string& text : arguments.tolerances) {
        const Cut parts = cut_last(text, "=");
        overrides.emplace_back(parts.found ? parts.before : "*", in_context("--tolerance", [&] {
                                   return parse_share(parts.found ? parts.after : text);
                               }));
    }
    return overrides;
}

History earlier_nights_from(const Arguments& arguments, Reporter& reporter) {
    if (!arguments.baseline.empty()) {
        return in_context("--baseline", [&] {
            return history_of(read_night({arguments.baseline}, {.gpu = arguments.gpu}, reporter));
        });
    }
    return arguments.history.empty() ? History() : load_history(arguments.history);
}

Report report_on(const std::vector<std::string>& paths, const History& history,
                 const Arguments& arguments, Reporter& reporter) {
    NightSettings settings{.gpu = arguments.gpu,
                           .commit = arguments.commit,
                           .tolerances = tolerances_from(arguments),
                           .expected = check_options_from(arguments).selection};
    if (!arguments.date.empty()) {
        settings.time = parse_rfc3339(parse_day(arguments.date) + "T00:00:00Z");
    }
    Night night = read_night(paths, settings, reporter);
    for (const auto& setting : settings.tolerances) {
        if (std::ranges::none_of(night.measurements, [&](const Measurement& each) {
                return each.gauge.id.matches(setting.first);
            })) {
            reporter.warn(fmt::format("--tolerance '{}' matches no measurement", setting.first));
        }
    }
    assume_gpu(night, history, reporter);
    Report report = Report::compare(std::move(night), history, arguments.patterns);
    for (const std::string& warning : report.warnings) {
        reporter.warn(warning);
    }
    return report;
}

}  // namespace graft
