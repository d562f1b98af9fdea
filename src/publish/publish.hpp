#pragma once

#include "build/run/command.hpp"
#include "checks/candidate.hpp"
#include "checks/run_checks.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// What all commands that build have in common.
struct JobOptions {
    /// `SOURCE_DATE_EPOCH`
    std::optional<UnixTime> created;
    bool share_indexes = true;
    /// Its sandbox serves the checks too.
    CommandOptions commands;
};

struct PublishOptions {
    JobOptions job;
    fs::path results;
    /// Fixed tags, in place of all the recipe's.
    std::vector<std::string> tags;
    /// Builds and checks even if nothing is new.
    bool rebuild = false;
    /// Lifts the rules for fixed and floating tags.
    bool force = false;
    /// Attaches provenance and an SBOM, and records when tags were written.
    bool attest = true;
    CheckOptions checks;
    UnixMilliseconds started = now_in_milliseconds();
};

struct Publication {
    Results results;
    /// Why no tag was moved.
    std::vector<std::string> problems;
    /// Those that now name the image; none unless the checks passed.
    std::vector<std::string> tags;
    /// The destination had the image already.
    bool unchanged = false;
};

/// The main job: build, check, push and tag. Blobs go up while the checks run, but no
/// manifest does until they have passed. A suite with checks needs a sandbox.
Publication publish(const PinnedRecipe& pinned, const Suite& suite, const PublishOptions& options,
                    Workspace& workspace);

struct Staging {
    Candidate stage;
    bool unchanged = false;
};

/// Builds, pushes under a stage tag and writes `stage.json`. The checks and the tags are left for
/// later.
Staging stage_image(const PinnedRecipe& pinned, const Suite& suite, const PublishOptions& options,
                    Workspace& workspace);

/// Builds an image and gives it each of the names, with no checks and no rules for tags.
Digest build_and_name(const PinnedRecipe& pinned, const std::vector<Location>& names,
                      const JobOptions& options, Workspace& workspace);

}  // namespace graft
