#pragma once

#include "checks/results_directory.hpp"
#include "checks/subject.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// What a cell runs with.
struct CellContext {
    const ContainerSettings* container = nullptr;
    const ResultsDirectory* directory = nullptr;
    const Secrets* secrets = nullptr;
    MountSources* mounts = nullptr;
    Workspace* workspace = nullptr;
    const CheckSubject* subject = nullptr;
    /// The cell's own share of the machine, and how many of its GPUs the driver lists.
    const CellShare* share = nullptr;
    std::size_t driver_gpus = 0;
    /// Whether other cells print at the same time, so that each line needs its cell's name.
    bool labels_output = false;
    /// If set, the harness is told of no known-bad test, so that it runs them all.
    bool retries_known_bad = false;
};

/// The result of a cell that `error` kept from starting, with an empty log in place of any earlier
/// one.
CheckResult never_started(const Check& check, const Error& error, const CellContext& context);

/// Sets up, runs, judges and tears down one cell. A failure is a result, not an error. A cell that
/// measures time is run until it has not had to wait for the network.
CheckResult run_cell(const Check& check, const std::vector<KnownBad>& known_bad,
                     const CellContext& context);

}  // namespace graft
