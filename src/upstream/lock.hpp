#pragma once

#include <optional>
#include <string>
#include <vector>

#include "layers/change/source_tree.hpp"
#include "recipe/recipe.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git_repository.hpp"

namespace graft {

struct PinnedCommit {
    GitUrl url;
    std::string commit;
};

/// The host's files for a `copy`.
struct PinnedTree {
    SourceTree files;
    /// `from` named one file, and not a directory or a glob.
    bool is_single_file = false;
};

struct LockedStep {
    /// Artifacts for `wheel` and `unpack`, a commit for `git`, and a tree for `copy`.
    using Pins = std::variant<std::monostate, std::vector<Artifact>, PinnedCommit, PinnedTree>;

    Step step;
    Pins pins;
};

/// All that a build depends on, with everything that can move pinned down.
struct Lock {
    /// Nothing for `scratch`.
    std::optional<Location> base_location;
    Image base;
    std::vector<LockedStep> steps;
};

struct ResolveOptions {
    /// This machine's, if absent.
    std::optional<Platform> platform;
    /// Like the store, it changes with every run, so `copy` leaves it out.
    fs::path results;
};

/// Downloads no layer and no artifact.
Lock resolve_recipe(const Recipe& recipe, const ResolveOptions& options, Workspace& workspace);

}  // namespace graft
