#pragma once

#include <array>
#include <type_traits>
#include <variant>

#include "layers/change/docker_copy.hpp"
#include "recipe/run_mounts.hpp"
#include "registry/image_config.hpp"
#include "runtime/container_options.hpp"

// The kinds of step that recipes and Dockerfiles are made of. Each states its `kKey` in a recipe,
// and the `Source` outside the image that must be pinned for it. An `owner` is `USER[:GROUP]` as
// typed, since only the image can give it a meaning; empty stands for the step's default.
namespace graft {

/// The source of a step that depends on nothing but the image.
struct NoSource {};
// The other sources are defined in resolve/pinned_recipe.hpp.
struct PinnedArtifacts;
struct PinnedWheels;
struct PinnedRequirements;
struct PinnedCommit;
struct PinnedTree;
struct PinnedContext;
struct PinnedMounts;

struct InstallSettings {
    std::string python;
    std::string owner;
    bool compile = false;
};

/// What pip is asked to find wheels for, and where it looks.
struct Requirements {
    Strings packages;
    /// Paths or URLs of requirement files.
    Strings files;
    Strings constraints;
    std::string index;
    Strings extra_indexes;
    /// The installed projects that may give way to another version, besides those asked for.
    Strings replace;
    /// Names of the host's variables, for `${NAME}` in the files and in the indexes' URLs.
    Strings secrets;
};

struct WheelStep {
    static constexpr std::string_view kKey = "wheel";
    using Source = PinnedWheels;
    /// Paths, globs or URLs of wheels or, with `match`, of zips or directories that hold wheels.
    Strings from;
    std::string match;
    InstallSettings install;
    /// Set by `deps: true`. The wheels themselves stand for its packages.
    std::optional<Requirements> needs;
};

struct PipStep {
    static constexpr std::string_view kKey = "pip";
    using Source = PinnedRequirements;
    Requirements wanted;
    InstallSettings install;
};

struct UninstallStep {
    static constexpr std::string_view kKey = "uninstall";
    using Source = NoSource;
    Strings projects;
    std::string python;
};

enum class GitHistory : std::uint8_t { Shallow, Blobless, Full, None };
inline constexpr std::array<std::string_view, 4> kGitHistories{"shallow", "blobless", "full",
                                                               "none"};

struct GitStep {
    static constexpr std::string_view kKey = "git";
    using Source = PinnedCommit;
    std::string url;
    std::string ref;
    ImagePath to;
    std::string owner;
    bool submodules = false;
    GitHistory history = GitHistory::Shallow;
    /// Whether a local checkout's edits come along with its HEAD.
    bool uncommitted = false;
    /// `exclude` and `keeps_private` work as in `copy`, but on the edits alone.
    Strings exclude;
    bool keeps_private = false;
    /// Whether the nearest version tag is checked out too.
    bool tags = true;
    bool accepts_lfs_pointers = false;
    /// Globs for the files in `to` that the checkout leaves in place.
    Strings keep;
    /// Globs for the sources of the kept files. Unless `accepts_stale`, they must not change.
    Strings built_from;
    bool accepts_stale = false;
};

struct TreeSettings {
    std::string from;
    ImagePath to;
    std::string owner;
    Strings exclude;
};

struct CopyStep {
    static constexpr std::string_view kKey = "copy";
    using Source = PinnedTree;
    TreeSettings tree;
    /// Whether `to` ended in a slash, so that a single file is copied into it.
    bool to_directory = false;
    /// If true, private files are copied with their modes. If false, such a file stops the step.
    bool keeps_private = false;
};

struct UnpackStep {
    static constexpr std::string_view kKey = "unpack";
    using Source = PinnedArtifacts;
    TreeSettings tree;
};

struct SymlinkStep {
    static constexpr std::string_view kKey = "symlink";
    using Source = NoSource;
    ImagePath path;
    std::string target;
    std::string owner;
};

struct RemoveStep {
    static constexpr std::string_view kKey = "remove";
    using Source = NoSource;
    /// Paths or globs.
    std::vector<ImagePath> paths;
};

/// A file whose text is in the Dockerfile.
struct InlineFile {
    std::string name;
    std::string text;
};

inline constexpr std::string_view kScriptDirectory = "/dev/pipes";

struct RunStep {
    static constexpr std::string_view kKey = "run";
    using Source = PinnedMounts;
    Strings command;
    /// The command as messages and the image's history show it.
    std::string text;
    /// Variables that add to the image's, for this command alone.
    EnvList env;
    /// Whether a value in `env` may name its own variable. A Dockerfile's are expanded already.
    bool extends_env = false;
    /// Proxy variables are set like `env`, but are no part of the cache key.
    EnvList proxies;
    /// Names of the host's variables.
    Strings secrets;
    std::vector<SecretMount> secret_mounts;
    std::vector<SshMount> ssh_mounts;
    std::vector<FileMount> file_mounts;
    std::vector<Volume> tmpfs_mounts;
    /// A here-document that starts with "#!". The command finds it in `kScriptDirectory`.
    std::optional<InlineFile> script;
    /// The recipe's parameters that look secret, since `command` or `env` may spell them out.
    EnvList secret_parameters;
    /// An empty `user` or `workdir` means the image's.
    std::string user;
    std::string workdir;
    Network network = Network::Default;
    bool gpu = false;
};

struct FromUrl {
    std::string url;
    std::optional<Digest> checksum;
};

struct FromGit {
    GitStep checkout;
    ImagePath directory;
    /// If this is not empty, the commit's id must start with it.
    std::string checksum;
};

/// A Dockerfile's COPY or ADD, or those of its sources that have one origin.
struct AddStep {
    static constexpr std::string_view kKey = "COPY";
    using Source = PinnedContext;
    using Origin = std::variant<FromContext, FromStage, FromUrl, FromGit, std::vector<InlineFile>>;

    Origin from;
    /// The patterns of any origin but a context or a stage are only for showing.
    SourceChoice choice;
    CopyTarget target;
    bool is_add = false;
    /// The value of `--unpack`. Without it, ADD unpacks the tars that are not downloads.
    std::optional<bool> unpack;
};

/// Creates the directory of a Dockerfile's WORKDIR.
struct DirectoryStep {
    static constexpr std::string_view kKey = "WORKDIR";
    using Source = NoSource;
    ImagePath path;
    std::string owner;
};

struct ConfigStep {
    static constexpr std::string_view kKey = "config";
    using Source = NoSource;
    ConfigEdit edit;
    /// Whether a value in `edit.env` may name its own variable, as in `RunStep`.
    bool extends_env = false;
};

/// Lists every kind of step once, for both `Step` and `PinnedStep`.
template <template <typename> class Form>
using AnyStep = std::variant<Form<WheelStep>, Form<PipStep>, Form<UninstallStep>, Form<GitStep>,
                             Form<CopyStep>, Form<UnpackStep>, Form<SymlinkStep>, Form<RemoveStep>,
                             Form<RunStep>, Form<AddStep>, Form<DirectoryStep>, Form<ConfigStep>>;

struct Step {
    using Action = AnyStep<std::type_identity_t>;

    /// The `where` of a step that nobody wrote: a Dockerfile's `FROM` implies a default `PATH`.
    static constexpr const char* kImplied = "FROM";

    /// The step's file and line, such as "recipe.yaml:12".
    std::string where;
    Action action;
    /// The Dockerfile instruction that gave the step, if one did.
    std::string instruction;
    /// Set by `deps: false`: the step may leave Python projects without what they require.
    bool accepts_unmet = false;
    /// The step's `name` in the recipe, if it has one. It is only shown, so it changes no digest.
    std::string title;

    /// The instruction, or else the key in the recipe. Messages and locks call the step by this.
    [[nodiscard]] std::string name() const;
    [[nodiscard]] bool runs_a_command() const;
    [[nodiscard]] bool needs_a_gpu() const;
    /// Returns null unless pip chooses wheels for the step.
    [[nodiscard]] const Requirements* requirements() const;
    /// Visits the number of each stage that the step copies or mounts files from.
    void for_each_stage(const std::function<void(std::size_t&)>& visit);
    /// The most layers that the step adds, unless a large one is cut into parts.
    [[nodiscard]] std::size_t count_layers() const;
};

}  // namespace graft
