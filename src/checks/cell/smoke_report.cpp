#include "checks/cell/smoke_report.hpp"

#include <fmt/core.h>

#include "support/json.hpp"

namespace graft {
namespace {

void take_report(const Json& report, CheckResult& result) {
    const auto verdict = report.at("verdict").get<std::string>();
    for (const Json& gpu : report.at("gpus")) {
        for (const auto& [name, metric] : gpu.at("metrics").items()) {
            result.metrics.push_back(
                {.name = fmt::format("gpu{}.{}", gpu.at("index").get<int>(), name),
                 .value = metric.at("median").get<double>(),
                 .scale = {.unit = metric.at("unit").get<std::string>()}});
        }
    }
    result.smoke_report = compact_json(report);
    if (verdict != "passed") {
        // With these two, nothing was tried.
        result.status = verdict == "no-gpu" || verdict == "no-permission" ? CheckStatus::Error
                                                                          : CheckStatus::Failed;
        result.reason = fmt::format("{}: {}", verdict, report.at("reason").get<std::string>());
    }
}

}  // namespace

void judge_smoke_report(std::string_view report, CheckResult& result) {
    const auto take = [&](const Json& json) { take_report(json, result); };
    best_effort([&] { decode_json(report, "its report", ErrorKind::Failed, take); },
                [&](const Error& /*error*/) {
                    // runc exits with 1 or 255 if there is no loader, and a loader with 1 or 127.
                    const int status = result.exit_code.value_or(0);
                    const bool never_ran = status == 1 || status == 127 || status == 255;
                    result.status = CheckStatus::Failed;
                    result.reason =
                        fmt::format("graft-smoke ended with status {} and no report{}", status,
                                    never_ran ? "; it needs glibc in the image" : "");
                });
}

std::vector<HostGpu> gpus_in_smoke_report(const CheckResult& result) {
    const Json report = result.smoke_report.empty() ? Json() : parse_json(result.smoke_report);
    std::vector<HostGpu> gpus;
    for (const Json& gpu : member(report, "gpus")) {
        gpus.push_back({.architecture = optional_member<std::string>(gpu, "architecture"),
                        .name = optional_member<std::string>(gpu, "name")});
    }
    return gpus;
}

}  // namespace graft
