#pragma once

#include <span>

#include "resolve/lock.hpp"
#include "upstream/artifact.hpp"
#include "upstream/git/edits.hpp"

namespace graft {

/// The files or downloads of a `wheel` or `unpack` step.
struct PinnedArtifacts {
    std::vector<Artifact> artifacts;
};

/// A line of a requirements file, with its continuations and without its comment.
struct RequirementLine {
    std::string text;
    /// Such as "requirements.txt:3".
    std::string where;
    bool is_constraint = false;
};

struct PinnedRequirements {
    /// The step's packages, and the lines of its files and of those that they include.
    std::vector<RequirementLine> lines;
    LockedRequirements locked;
};

struct PinnedWheels : PinnedArtifacts {
    std::optional<PinnedRequirements> needs;
};

struct PinnedCommit {
    GitUrl url;
    std::string commit;
    std::optional<GitTag> tag;
    GitEdits edits;
};

/// The host's files for a `copy`.
struct PinnedTree {
    SourceTree files;
    /// Whether `from` named one file, and not a directory or a glob.
    bool is_single_file = false;
};

/// What COPY or ADD takes from outside the build's stages.
struct PinnedContext {
    /// The files of a context or of here-documents.
    std::vector<CopySource> matches;
    /// A download always has its digest, and is a file if it had to be fetched to learn that.
    std::optional<Artifact> download;
    std::optional<PinnedCommit> commit;
};

/// What a command mounts from contexts, by the positions in its `file_mounts`.
struct PinnedMounts {
    std::map<std::size_t, CopySource> sources;
};

template <typename Kind>
struct Pinned {
    Kind step;
    Kind::Source source;
};

/// A `Step` whose action has its source beside it.
struct PinnedStep {
    std::string where;
    AnyStep<Pinned> action;
    std::string instruction;
    bool accepts_unmet = false;
    std::string title;

    /// A copy of the step without its source.
    [[nodiscard]] Step step() const;
    /// Returns null unless pip chooses wheels for the step.
    [[nodiscard]] const PinnedRequirements* requirements() const;
    /// Whether pip has yet to choose them.
    [[nodiscard]] bool is_open() const;
    [[nodiscard]] std::size_t count_layers() const;
    /// Empty unless the step's source is `PinnedArtifacts`.
    [[nodiscard]] std::span<const Artifact> artifacts() const;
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
    /// Each stage comes after the stages that it uses. The last has the recipe's own steps.
    std::vector<PinnedStage> stages;
    Lock lock;
    BuildRules rules = kCurrentRules;

    [[nodiscard]] const std::vector<PinnedStep>& steps() const { return stages.back().steps; }
    /// Follows `start` down to the stage that is an image, and gives that stage's number.
    [[nodiscard]] std::size_t root_of(std::size_t stage) const;
    /// Whether the final image has that stage's layers.
    [[nodiscard]] bool is_part_of_result(std::size_t stage) const;
    [[nodiscard]] const Image& base() const {
        return std::get<Image>(stages[root_of(stages.size() - 1)].start);
    }
    [[nodiscard]] bool runs_commands() const;
    [[nodiscard]] bool has_open_step() const {
        return std::ranges::any_of(steps(), &PinnedStep::is_open);
    }
};

}  // namespace graft
