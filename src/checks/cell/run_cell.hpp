#pragma once

#include "checks/results_directory.hpp"
#include "checks/subject.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// The state that all cells of one run share.
struct CellContext {
    const ContainerSettings* container = nullptr;
    const ResultsDirectory* directory = nullptr;
    const Secrets* secrets = nullptr;
    MountSources* mounts = nullptr;
    Workspace* workspace = nullptr;
    const CheckSubject* subject = nullptr;
    /// The number of GPUs that the driver lists and that a cell is given.
    std::size_t driver_gpus = 0;
    /// If set, the harness is told of no known-bad test, so that it runs them all.
    bool retries_known_bad = false;
};

/// Sets up, runs, judges and tears down one cell. A failure is a result, not an error. A cell that
/// measures time is run until it has not had to wait for the network.
CheckResult run_cell(const Check& check, const std::vector<KnownBad>& known_bad,
                     const CellContext& context);

}  // namespace graft
