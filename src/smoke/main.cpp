#include <algorithm>
#include <cstdio>

#include "smoke/benchmarks.hpp"
#include "smoke/blas.hpp"
#include "smoke/free_memory.hpp"
#include "smoke/locate.hpp"
#include "smoke/peers.hpp"
#include "smoke/speed.hpp"
#include "smoke/workers.hpp"

namespace graft::smoke {
namespace {

/// Loads the libraries, and counts the GPUs or compiles for the one that was named.
Findings survey(const Options& options, const Libraries& libraries) {
    Findings findings;
    if (libraries.api.empty()) {
        findings.judge(
            Verdict::NoRuntime,
            options.runtime_directory.empty()
                ? "there is no libamdhip64 or libnvrtc for this GPU in the image's Python, /opt/rocm, /usr/local/cuda or /usr/lib"
                : "there is no libamdhip64 or libnvrtc for this GPU in " +
                      options.runtime_directory);
    } else {
        run_workers({&findings, 1}, options.timeout, [&](std::size_t /*index*/, Findings& own) {
            const Compiler compiler(libraries, own);
            if (options.compile_for.empty()) {
                const Gpu gpu(libraries, own);
            } else {
                static_cast<void>(compiler.compile_for(options.compile_for));
            }
        });
    }
    if (findings.verdict != Verdict::Passed && options.compile_for.empty()) {
        judge_device_files(findings);  // a runtime says "no device" for one that it may not open
    }
    return findings;
}

/// Each library gets fresh processes, and the whole timeout, since it may have much to load.
void try_libraries(std::span<Findings> gpus, const Options& options, const Libraries& libraries) {
    const auto attempt = [&](const std::string& path, const auto& try_library) {
        if (path.empty()) {
            return;
        }
        run_workers(gpus, options.timeout, [&](std::size_t index, Findings& own) {
            Gpu gpu(libraries, own);
            gpu.select(static_cast<int>(index));
            try_library(gpu, path, options.seed, own);
        });
    };
    attempt(libraries.rocblas, try_rocblas);
    attempt(libraries.hipblaslt, try_hipblaslt);
}

/// The GPUs send in turn, so that each has the links to itself. A GPU that has failed would make
/// the sound ones fail too, so any failure ends the copies.
void try_peers(std::span<Findings> gpus, const Options& options, const Libraries& libraries) {
    const auto has_passed = [](const Findings& gpu) { return gpu.verdict == Verdict::Passed; };
    for (std::size_t i = 0; i < gpus.size() && std::ranges::all_of(gpus, has_passed); ++i) {
        run_workers(gpus.subspan(i, 1), options.timeout, [&](std::size_t /*index*/, Findings& own) {
            Gpu gpu(libraries, own);
            gpu.select(static_cast<int>(i));
            copy_to_peers(gpu, static_cast<int>(i), options.seed, own);
        });
    }
}

std::vector<Findings> try_gpus(std::size_t count, const Options& options,
                               const Libraries& libraries) {
    std::vector<Findings> gpus(count);
    run_workers(gpus, options.timeout + options.longest_wait(),
                [&](std::size_t index, Findings& own) {
                    Gpu gpu(libraries, own);
                    const std::string target = gpu.select(static_cast<int>(index));
                    await_free_memory(gpu, options, own);
                    const std::string code = Compiler(libraries, own).compile_for(target);
                    gpu.load(code);
                    run_benchmarks(gpu, options.seed, own);
                });
    try_libraries(gpus, options, libraries);
    if (count > 1) {
        try_peers(gpus, options, libraries);
    }
    judge_speed(options, gpus);
    return gpus;
}

void drop_untried(Libraries& libraries, const Options& options, const Findings& overall) {
    if (std::ranges::count(options.skipped, "rocblas") > 0) {
        libraries.rocblas.clear();
    }
    // The hipBLASLt of ROCm 5 numbered its types differently.
    if (std::ranges::count(options.skipped, "hipblaslt") > 0 ||
        overall.runtime_version.str().starts_with("5.")) {
        libraries.hipblaslt.clear();
    }
}

int run(std::span<char*> words) {
    const Options options = Options::parse(words.subspan(1));
    const std::string api = options.compile_for.starts_with("sm_") ? "cuda" : "hip";
    Libraries libraries =
        locate_libraries(options.runtime_directory, options.compile_for.empty() ? "" : api);
    restart_with_search_path(libraries, words.data());

    Findings overall = survey(options, libraries);
    drop_untried(libraries, options, overall);
    std::vector<Findings> gpus;
    if (overall.verdict == Verdict::Passed && options.compile_for.empty()) {
        gpus = try_gpus(static_cast<std::size_t>(overall.gpu_count), options, libraries);
    }
    // The verdicts are in order of gravity, with slowness last.
    const auto worst = std::ranges::min_element(gpus, {}, [](const Findings& gpu) {
        return std::pair(gpu.verdict == Verdict::Passed, gpu.verdict);
    });
    if (worst != gpus.end() && worst->verdict != Verdict::Passed) {
        overall.judge(worst->verdict,
                      "GPU " + std::to_string(worst - gpus.begin()) + ": " + worst->reason.str());
    }
    if (std::fputs(report_as_json(overall, libraries, gpus).c_str(), stdout) < 0 ||
        std::fflush(stdout) != 0) {
        return 1;
    }
    return overall.verdict == Verdict::Passed ? 0 : 3;
}

}  // namespace
}  // namespace graft::smoke

int main(int argc, char** argv) {
    return graft::smoke::run({argv, static_cast<std::size_t>(argc)});
}
