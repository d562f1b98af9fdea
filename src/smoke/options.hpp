#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "smoke/metrics.hpp"

namespace graft::smoke {

struct Floor {
    std::string architecture;
    /// The metric's position in `kMetrics`.
    std::size_t metric = 0;
    double value = 0;
};

struct Options {
    std::string runtime_directory;
    /// With an architecture to compile for, no GPU is used.
    std::string compile_for;
    std::vector<Floor> floors;
    /// The share of its siblings' speed that each GPU must reach.
    double siblings = 0.7;
    double timeout = 120;
    std::uint32_t seed = 1;
    /// The share of its memory that each GPU must have free, within `memory_wait` seconds.
    std::optional<double> free_memory;
    double memory_wait = 60;
    /// The libraries to leave untried, from `kLibraryNames`.
    std::vector<std::string> skipped;

    [[nodiscard]] double longest_wait() const { return free_memory ? memory_wait : 0; }

    /// Exits after printing the help, or with 2 after an error.
    static Options parse(std::span<char*> words);
};

}  // namespace graft::smoke
