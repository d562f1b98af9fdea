#pragma once

#include "build/build.hpp"
#include "checks/candidate.hpp"
#include "checks/run_checks.hpp"
#include "resolve/resolve.hpp"
#include "triage/regression_gate.hpp"

namespace graft {

struct PublishOptions {
    /// The sandbox in these options serves the checks too.
    BuildOptions build;
    fs::path results;
    /// Fixed tags, in place of all the recipe's.
    Strings tags;
    /// Builds and checks even if nothing is new.
    bool rebuild = false;
    /// Lifts the rules for fixed and floating tags.
    bool force = false;
    /// Attaches provenance and an SBOM, and records when tags were written.
    bool attest = true;
    CheckOptions checks;
    std::optional<RegressionGate> gate;
    UnixMilliseconds started = now_in_milliseconds();

    [[nodiscard]] fs::path stage_file() const { return results / ResultsDirectory::kStageFile; }
};

struct Publication {
    Results results;
    /// Why no tag was moved.
    Strings problems;
    /// Why the floating tags stayed, although the checks passed.
    Strings holds;
    /// The destination had the image already.
    bool unchanged = false;
};

/// The main job: build, check, push and tag. Blobs go up while the checks run, but no
/// manifest does until they have passed. A suite with commands needs a sandbox.
Publication publish(const ResolvedRecipe& recipe, const PublishOptions& options,
                    Workspace& workspace);

struct Staging {
    Candidate candidate;
    bool unchanged = false;
};

/// Builds, audits, pushes under a stage tag and writes `stage.json`. The other checks and the tags
/// are left for later. If an audit fails, no manifest is pushed, and the result says why.
std::variant<Staging, Publication> stage_image(const ResolvedRecipe& recipe,
                                               const PublishOptions& options, Workspace& workspace);

}  // namespace graft
