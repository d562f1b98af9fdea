#include "smoke/report.hpp"

#include <unistd.h>

#include <cstdio>
#include <vector>

#include "smoke/driver.hpp"

namespace graft::smoke {
namespace {

using Members = std::vector<std::pair<std::string_view, std::string>>;

/// Anything but printable ASCII becomes a space, so a driver's bytes cannot break the document.
std::string quoted(std::string_view text) {
    std::string json = "\"";
    for (const char c : text) {
        json += c == '"' || c == '\\' ? "\\" : "";
        json += c >= ' ' && c <= '~' ? c : ' ';
    }
    return json + "\"";
}

std::string object(const Members& members) {
    std::string json;
    for (const auto& [key, value] : members) {
        json += (json.empty() ? "" : ", ") + quoted(key) + ": " + value;
    }
    return "{" + json + "}";
}

std::string verdict_of(const Findings& findings) {
    constexpr std::array kNames{"unknown",    "passed",          "no-gpu",       "no-permission",
                                "no-runtime", "compile-failure", "wrong-result", "fault",
                                "hang",       "low-memory",      "too-slow"};
    return quoted(kNames.at(static_cast<std::size_t>(findings.verdict)));
}

/// The variable that makes ROCm's runtime take a GPU for another, or nothing if none is set.
std::string_view architecture_override() {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-bounds-pointer-arithmetic): environ has no size
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
        if (const std::string_view variable = *entry;
            variable.starts_with("HSA_OVERRIDE_GFX_VERSION") && !variable.ends_with('=')) {
            return variable;
        }
    }
    return {};
}

std::string gpu_as_json(const Findings& gpu, std::size_t index) {
    Members metrics;
    for (std::size_t i = 0; i < kMetrics.size(); ++i) {
        if (const auto [median, spread] = gpu.measurements.at(i); median > 0) {
            metrics.emplace_back(kMetrics.at(i).name,
                                 object({{"median", number_text(median)},
                                         {"spread", number_text(spread)},
                                         {"unit", quoted(kMetrics.at(i).unit)}}));
        }
    }
    const auto parts = firmware_at(gpu.pci_address.str());
    Members firmware;
    for (const auto& [name, version] : parts) {
        firmware.emplace_back(name, quoted(version));
    }
    return object({{"index", std::to_string(index)},
                   {"name", quoted(gpu.name.str())},
                   {"architecture", quoted(gpu.architecture.str())},
                   {"pci", quoted(gpu.pci_address.str())},
                   {"memory", std::to_string(gpu.memory)},
                   {"free_memory", std::to_string(gpu.free_memory)},
                   {"firmware", object(firmware)},
                   {"verdict", verdict_of(gpu)},
                   {"reason", quoted(gpu.reason.str())},
                   {"metrics", object(metrics)}});
}

/// A library's version is known if the worker of any GPU got as far as asking.
std::string library_as_json(const std::string& path, Text Findings::* version,
                            std::span<const Findings> gpus) {
    std::string known;
    for (const Findings& gpu : gpus) {
        known = known.empty() ? (gpu.*version).str() : known;
    }
    return object({{"library", quoted(path)}, {"version", quoted(known)}});
}

std::string driver_as_json(const Driver& driver) {
    return object({{"name", quoted(driver.name)},
                   {"version", quoted(driver.version)},
                   {"kernel", quoted(driver.kernel)}});
}

}  // namespace

void Text::set(std::string_view text) {
    bytes_.at(text.copy(bytes_.data(), bytes_.size() - 1)) = '\0';
}

void Findings::judge(Verdict found, std::string_view why) {
    reason.set(why);
    verdict = found;
}

void Findings::fail(Verdict found, std::string_view why) {
    judge(found, why);
    _exit(0);
}

std::string report_as_json(const Findings& overall, const Libraries& libraries,
                           std::span<const Findings> gpus) {
    std::string list;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
        list += (i == 0 ? "\n  " : ",\n  ") + gpu_as_json(gpus[i], i);
    }
    return object(
               {{"format", "1"},
                {"verdict", verdict_of(overall)},
                {"reason", quoted(overall.reason.str())},
                {"runtime", object({{"api", quoted(libraries.api)},
                                    {"library", quoted(libraries.runtime)},
                                    {"version", quoted(overall.runtime_version.str())},
                                    {"override", quoted(architecture_override())},
                                    {"compiler", quoted(libraries.compiler)},
                                    {"compiler_version", quoted(overall.compiler_version.str())}})},
                {"rocblas", library_as_json(libraries.rocblas, &Findings::rocblas_version, gpus)},
                {"hipblaslt",
                 library_as_json(libraries.hipblaslt, &Findings::hipblaslt_version, gpus)},
                {"driver", driver_as_json(driver_for(libraries.api))},
                {"gpus", "[" + list + "]"}}) +
           "\n";
}

void warn(const std::string& problem) {
    static_cast<void>(std::fputs(("warning: " + problem + "\n").c_str(), stderr));
}

std::string number_text(double value) {
    std::array<char, 32> text{};
    return {text.data(),
            static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%.4g", value))};
}

}  // namespace graft::smoke
