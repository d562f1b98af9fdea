#include "cli/flags/night_flags.hpp"

#include "cli/flags/shared.hpp"
#include "report/history/history_file.hpp"
#include "support/text/strings.hpp"

namespace graft {

NightFlags::NightFlags(CommandLine& line) {
    line.flag("--history FILE", "Compare with the nights in this file", history);
    line.flag("--baseline DIR", "Compare with the results in this directory", baseline);
    line.flag("--gpu NAME", "The GPU type of inputs that name none", settings.gpu);
    declare_tolerances(line, settings.tolerances);
    declare_selection(line, settings.expected);
}

History NightFlags::earlier_nights(Reporter& reporter) const {
    if (!baseline.empty()) {
        return in_context("--baseline", [&] {
            return history_of(read_night({baseline}, {.gpu = settings.gpu}, reporter));
        });
    }
    return history.empty() ? History() : load_history(history);
}

Strings NightFlags::as_words() const {
    Strings words;
    for (const auto& [flag, value] :
         {std::pair("--history", history), std::pair("--baseline", baseline),
          std::pair("--gpu", settings.gpu)}) {
        if (!value.empty()) {
            append(words, Strings{flag, value});
        }
    }
    for (const auto& [glob, share] : settings.tolerances) {
        append(words, Strings{"--tolerance", fmt::format("{}={}", glob, share)});
    }
    return words;
}

Report NightFlags::report_on(const Strings& paths, const History& earlier, const Strings& accepted,
                             Reporter& reporter) const {
    Night night = read_night(paths, settings, reporter);
    for (const auto& setting : settings.tolerances) {
        if (std::ranges::none_of(night.measurements, [&](const Measurement& each) {
                return each.spec.id.matches(setting.first);
            })) {
            reporter.warn("--tolerance '{}' matches no measurement", setting.first);
        }
    }
    assume_gpu(night, earlier, reporter);
    Report report = Report::compare(std::move(night), earlier, accepted);
    for (const std::string& warning : report.warnings) {
        reporter.warn(warning);
    }
    return report;
}

void declare_tolerances(CommandLine& line, ToleranceOverrides& tolerances) {
    line.repeatable("--tolerance GLOB=5%", "How much such measurements may change (repeatable)",
                    [&tolerances](const std::string& text) {
                        const Cut parts = cut_last(text, "=");
                        tolerances.emplace_back(parts.found ? parts.before : "*",
                                                parse_share(parts.found ? parts.after : text));
                    });
}

}  // namespace graft
