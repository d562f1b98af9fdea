#pragma once

#include <array>
#include <variant>

#include "layers/change/docker_copy.hpp"
#include "registry/image_config.hpp"
#include "runtime/container_options.hpp"

// What recipes and Dockerfiles are made of. An owner is `USER[:GROUP]` as typed, since only the
// image can give it a meaning; empty stands for the step's default.
namespace graft {

struct WheelStep {
    /// Paths, globs or URLs: of wheels or, with `match`, of zips or directories that hold some.
    std::vector<std::string> from;
    std::string match;
    std::string python;
    std::string owner;
    bool compile = false;
};

struct UninstallStep {
    std::vector<std::string> projects;
    std::string python;
};

enum class GitHistory : std::uint8_t { Shallow, Blobless, Full, None };
/// Their names in a recipe, in the same order.
inline constexpr std::array<std::string_view, 4> kGitHistories{"shallow", "blobless", "full",
                                                               "none"};

struct GitStep {
    std::string url;
    std::string ref;
    ImagePath to;
    std::string owner;
    bool submodules = false;
    GitHistory history = GitHistory::Shallow;
    /// Whether a local checkout's edits come along with its HEAD.
    bool uncommitted = false;
    /// For the edits alone, as in `copy`.
    std::vector<std::string> exclude;
    bool keeps_private = false;
    /// Whether the nearest version tag comes along.
    bool tags = true;
    bool accepts_lfs_pointers = false;
    /// Globs for what survives in `to`.
    std::vector<std::string> keep;
    /// Globs for the sources of what survives. Unless `accepts_stale`, they must not change.
    std::vector<std::string> built_from;
    bool accepts_stale = false;
};

/// What `copy` and `unpack` have in common.
struct TreeSettings {
    std::string from;
    ImagePath to;
    std::string owner;
    std::vector<std::string> exclude;
};

struct CopyStep {
    TreeSettings tree;
    /// `to` ended in a slash, so a single file goes into it and does not become it.
    bool to_directory = false;
    /// Private files go in, and stay private. Otherwise one stops the step.
    bool keeps_private = false;
};

struct UnpackStep {
    TreeSettings tree;
};

struct SymlinkStep {
    ImagePath path;
    std::string target;
    std::string owner;
};

struct RemoveStep {
    /// Paths or globs.
    std::vector<ImagePath> paths;
};

/// A secret of `--secret`, as a file, a variable or both.
struct SecretMount {
    std::string id;
    std::optional<ImagePath> file;
    std::string variable;
    bool required = false;
    std::uint32_t mode = 0400;
    Owner owner;
};

struct RunStep {
    std::vector<std::string> command;
    /// For people: its shell text, or its arguments.
    std::string text;
    /// On top of the image's, for this command alone.
    EnvList env;
    /// Whether a value in `env` may name its own variable. A Dockerfile's are expanded already.
    bool extends_env = false;
    /// Like `env`, but they have no bearing on the cache.
    EnvList proxies;
    /// Names of the host's variables.
    std::vector<std::string> secrets;
    std::vector<SecretMount> secret_mounts;
    /// The recipe's parameters that look secret, since `command` or `env` may spell them out.
    EnvList secret_parameters;
    /// Empty for the image's.
    std::string user;
    std::string workdir;
    Network network = Network::Default;
};

/// A Dockerfile's COPY or ADD.
struct AddStep {
    /// Nothing for the context.
    std::optional<std::size_t> stage;
    std::vector<std::string> sources;
    CopyTarget target;
    bool unpacks_tars = false;
};

/// What a Dockerfile's WORKDIR does to files.
struct DirectoryStep {
    ImagePath path;
    std::string owner;
};

struct Step {
    using Action =
        std::variant<WheelStep, UninstallStep, GitStep, CopyStep, UnpackStep, SymlinkStep,
                     RemoveStep, RunStep, AddStep, DirectoryStep, ConfigEdit>;

    /// The step's key in the recipe, such as "wheel", or its instruction.
    std::string kind;
    /// "recipe.yaml:12"
    std::string where;
    Action action;

    [[nodiscard]] bool runs_a_command() const;
    /// The most that it adds, unless a large layer is cut into parts.
    [[nodiscard]] std::size_t count_layers() const;
};

}  // namespace graft
