#pragma once

#include "checks/results_directory.hpp"
#include "checks/runner/check_runner.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// What the cells of one run have in common.
struct CellContext {
    const ContainerSettings* container = nullptr;
    const ResultsDirectory* directory = nullptr;
    const Secrets* secrets = nullptr;
    MountSources* mounts = nullptr;
    Workspace* workspace = nullptr;
    RunnerMaker make_site;
    /// How many of the GPUs that the driver names a cell is given.
    std::size_t driver_gpus = 0;
    /// The harness is then told of no known-bad test, so that it runs them all.
    bool retries_known_bad = false;
};

/// Sets it up, runs it, judges it and tears it down. A failure is a result, not an error.
CheckResult run_cell(const Check& check, std::vector<KnownBad> known_bad,
                     const CellContext& context);

}  // namespace graft
