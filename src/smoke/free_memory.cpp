#include "smoke/free_memory.hpp"

#include <unistd.h>

namespace graft::smoke {

void await_free_memory(const Gpu& gpu, const Options& options, Findings& findings) {
    constexpr double kUsualShare = 0.9;
    constexpr unsigned kLooksPerSecond = 4;
    const double share = options.free_memory.value_or(kUsualShare);
    const auto has_enough = [&] {
        findings.free_memory = gpu.free_memory();
        return static_cast<double>(findings.free_memory) >=
               share * static_cast<double>(findings.memory);
    };
    findings.activity.set("waiting for free memory");
    auto looks = static_cast<std::uint64_t>(options.longest_wait() * kLooksPerSecond);
    for (; !has_enough(); --looks) {
        if (looks > 0) {
            usleep(1'000'000 / kLooksPerSecond);
            continue;
        }
        const std::string state = std::to_string(findings.free_memory >> 20U) + " of its " +
                                  std::to_string(findings.memory >> 20U) + " MiB are free";
        if (!options.free_memory) {
            warn("something else may be using the GPU at " + findings.pci_address.str() + ": " +
                 state);
            return;
        }
        findings.fail(Verdict::LowMemory, state + " after " + number_text(options.memory_wait) +
                                              " s, below the share of " + number_text(share) +
                                              "; look for other processes on it");
    }
}

}  // namespace graft::smoke
