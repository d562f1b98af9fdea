#include "checks/cell/smoke_report.hpp"

#include <fmt/core.h>

#include "support/json.hpp"

namespace graft {
namespace {

void take_report(const Json& report, std::size_t driver_gpus, CheckResult& result) {
    const auto verdict = report.at("verdict").get<std::string>();
    for (const Json& gpu : report.at("gpus")) {
        for (const auto& [name, metric] : gpu.at("metrics").items()) {
            result.metrics.push_back(
                {.name = fmt::format("gpu{}.{}", gpu.at("index").get<int>(), name),
                 .value = metric.at("median").get<double>(),
                 .scale = {.unit = metric.at("unit").get<std::string>(),
                           .better = Direction::Higher}});
        }
    }
    result.smoke_report = compact_json(report);
    if (verdict != "passed") {
        // Where the driver has a GPU and the runtime sees none, the image is at fault.
        const bool is_hosts_fault = verdict == "no-permission" || verdict == "low-memory" ||
                                    (verdict == "no-gpu" && driver_gpus == 0);
        result.status = is_hosts_fault ? CheckStatus::Error : CheckStatus::Failed;
        result.reason = fmt::format("{}: {}", verdict, report.at("reason").get<std::string>());
        if (verdict == "no-gpu" && !is_hosts_fault) {
            result.reason += fmt::format(
                "; the driver lists {}, so look at the image's runtime and variables", driver_gpus);
        }
    } else if (const std::size_t seen = report.at("gpus").size(); seen < driver_gpus) {
        result.status = CheckStatus::Failed;
        result.reason = fmt::format(
            "missing-gpu: the driver lists {} GPUs, and the runtime sees {}; to check only some, choose them with --gpus in container.options",
            driver_gpus, seen);
    }
}

}  // namespace

void judge_smoke_report(std::string_view report, std::size_t driver_gpus, CheckResult& result) {
    const auto take = [&](const Json& json) { take_report(json, driver_gpus, result); };
    try {
        decode_json(report, "its report", ErrorKind::Failed, take);
    } catch (const Error&) {
        // runc exits with 1 or 255 if there is no loader, and a loader with 1 or 127.
        const int status = result.exit_code.value_or(0);
        const bool never_ran = status == 1 || status == 127 || status == 255;
        result.status = CheckStatus::Failed;
        result.reason = fmt::format("graft-smoke ended with status {} and no report{}", status,
                                    never_ran ? "; it needs glibc in the image" : "");
    }
}

std::vector<HostGpu> gpus_in_smoke_report(const CheckResult& result) {
    const Json report = result.smoke_report.empty() ? Json() : parse_json(result.smoke_report);
    if (!optional_member<std::string>(member(report, "runtime"), "override").empty()) {
        return {};
    }
    std::vector<HostGpu> gpus;
    for (const Json& gpu : member(report, "gpus")) {
        gpus.push_back({.architecture = optional_member<std::string>(gpu, "architecture"),
                        .name = optional_member<std::string>(gpu, "name")});
    }
    return gpus;
}

}  // namespace graft
