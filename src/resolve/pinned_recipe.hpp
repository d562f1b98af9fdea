#pragma once

#include "resolve/lock.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/edits.hpp"

namespace graft {

struct PinnedCommit {
    GitUrl url;
    std::string commit;
    std::optional<GitTag> tag;
    GitEdits edits;
};

/// The host's files for a `copy`.
struct PinnedTree {
    SourceTree files;
    /// `from` named one file, and not a directory or a glob.
    bool is_single_file = false;
};

struct PinnedStep {
    /// Artifacts for `wheel` and `unpack`, a commit for `git`, a tree for `copy`, and what COPY and
    /// ADD take from the context.
    using Sources = std::variant<std::monostate, std::vector<Artifact>, PinnedCommit, PinnedTree,
                                 std::vector<CopySource>>;

    Step step;
    Sources sources;
};

/// An image that is there already, or steps on top of an earlier stage.
struct PinnedStage {
    std::string name;
    std::variant<Image, std::size_t> start;
    std::vector<PinnedStep> steps;

    [[nodiscard]] bool runs_commands() const;
};

/// All that a build depends on, with everything that can move pinned down. The lock is its record.
struct PinnedRecipe {
    Recipe recipe;
    /// Each comes after those that it uses. The last has the recipe's own steps.
    std::vector<PinnedStage> stages;
    Lock lock;
    BuildRules rules = kCurrentRules;

    [[nodiscard]] const std::vector<PinnedStep>& steps() const { return stages.back().steps; }
    /// The stage, itself an image, that this one rests on.
    [[nodiscard]] std::size_t root_of(std::size_t stage) const;
    /// The image that the result rests on.
    [[nodiscard]] const Image& base() const {
        return std::get<Image>(stages[root_of(stages.size() - 1)].start);
    }
    [[nodiscard]] bool runs_commands() const;
};

/// The recipe that the image carries: see `portable_recipe`. Refs are replaced by their commits.
std::string carried_recipe(const PinnedRecipe& pinned);
/// The lock that goes with it.
Lock carried_lock(const PinnedRecipe& pinned);

}  // namespace graft
