#include "smoke/options.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace graft::smoke {
namespace {

constexpr const char* kHelp =
    R"(Checks that every visible GPU computes right answers at a sane speed, and prints JSON.
Usage: graft-smoke [OPTIONS]

  --floor ARCH:METRIC=VALUE   The least that will do, as in gfx942:bandwidth=3000 (repeatable)
  --siblings SHARE            The share of identical GPUs' median speed that each must reach (default: 0.7)
  --timeout SECONDS           After which a GPU counts as hung (default: 120)
  --free-memory SHARE         The share of its memory that each GPU must have free (default: only warn)
  --memory-wait SECONDS       How long to wait for that (default: 60)
  --skip LIBRARY              Do not try the image's rocblas or hipblaslt (repeatable)
  --runtime DIR               Where the HIP runtime, or NVRTC, is (default: search the image)
  --seed NUMBER               For the random inputs (default: 1)
  --compile-for ARCH          Only compile, as for gfx942 or sm_90. That needs no GPU

Exit status: 0 passed, 2 bad usage, 3 any other verdict.
)";

[[noreturn]] void refuse(const std::string& problem) {
    static_cast<void>(
        std::fputs(("error: " + problem + "\nhint: see 'graft-smoke --help'\n").c_str(), stderr));
    std::exit(2);
}

double number(const std::string& text, double largest) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (!text.empty() && *end == '\0' && value >= 0 && value <= largest) {
        return value;
    }
    refuse("'" + text + "' is not a number in range");
}

Floor parse_floor(const std::string& text) {
    const std::size_t equals = text.find('=');
    const std::size_t colon = text.rfind(':', equals);
    const std::string name = colon < equals ? text.substr(colon + 1, equals - colon - 1) : "";
    const auto* metric = std::ranges::find(kMetrics, name, &MetricInfo::name);
    if (metric == kMetrics.end() || equals == std::string::npos) {
        refuse("'" + text + "' is not ARCH:METRIC=VALUE with one of the report's metrics");
    }
    return {.architecture = text.substr(0, text.find(':')),
            .metric = static_cast<std::size_t>(metric - kMetrics.begin()),
            .value = number(text.substr(equals + 1), UINT32_MAX)};
}

std::string library_name(const std::string& text) {
    if (std::ranges::count(kLibraryNames, text) == 0) {
        refuse("'" + text + "' is neither rocblas nor hipblaslt");
    }
    return text;
}

}  // namespace

Options Options::parse(std::span<char*> words) {
    Options options;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string word = words[i];
        const std::size_t equals = word.find('=');
        const std::string flag = word.substr(0, equals);
        const auto value = [&]() -> std::string {
            if (equals == std::string::npos && ++i == words.size()) {
                refuse(flag + " needs a value");
            }
            return equals == std::string::npos ? words[i] : word.substr(equals + 1);
        };
        if (flag == "--floor") {
            options.floors.push_back(parse_floor(value()));
        } else if (flag == "--siblings") {
            options.siblings = number(value(), 1);
        } else if (flag == "--timeout") {
            options.timeout = number(value(), UINT32_MAX);
        } else if (flag == "--free-memory") {
            options.free_memory = number(value(), 1);
        } else if (flag == "--memory-wait") {
            options.memory_wait = number(value(), UINT32_MAX);
        } else if (flag == "--skip") {
            options.skipped.push_back(library_name(value()));
        } else if (flag == "--runtime") {
            options.runtime_directory = value();
        } else if (flag == "--seed") {
            options.seed = static_cast<std::uint32_t>(number(value(), UINT32_MAX));
        } else if (flag == "--compile-for") {
            options.compile_for = value();
        } else if (flag == "--help" || flag == "-h") {
            std::exit(std::fputs(kHelp, stdout) < 0 ? 1 : 0);
        } else {
            refuse("unknown flag '" + flag + "'");
        }
    }
    return options;
}

}  // namespace graft::smoke
