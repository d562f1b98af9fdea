#pragma once

#include "resolve/lock.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git_edits.hpp"

namespace graft {

struct PinnedCommit {
    GitUrl url;
    std::string commit;
    GitEdits edits;
};

/// The host's files for a `copy`.
struct PinnedTree {
    SourceTree files;
    /// `from` named one file, and not a directory or a glob.
    bool is_single_file = false;
};

struct PinnedStep {
    /// Artifacts for `wheel` and `unpack`, a commit for `git`, and a tree for `copy`.
    using Sources = std::variant<std::monostate, std::vector<Artifact>, PinnedCommit, PinnedTree>;

    Step step;
    Sources sources;
};

/// All that a build depends on, with everything that can move pinned down. The lock is its record.
struct PinnedRecipe {
    Recipe recipe;
    Image base;
    std::vector<PinnedStep> steps;
    Lock lock;
};

/// The recipe that the image carries: see `portable_recipe`. Refs are replaced by their commits.
std::string carried_recipe(const PinnedRecipe& pinned);
/// The lock that goes with it.
Lock carried_lock(const PinnedRecipe& pinned);

}  // namespace graft
