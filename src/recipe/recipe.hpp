#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "layers/files/image_path.hpp"
#include "recipe/checks/suite.hpp"
#include "recipe/input.hpp"
#include "registry/image_config.hpp"
#include "registry/location.hpp"
#include "support/time.hpp"

// A recipe with its look-ups done, and with what `if` left out gone. An owner is `USER[:GROUP]`
// as typed, since only the image can give it a meaning; empty stands for the step's default.
namespace graft {

using Parameters = std::map<std::string, std::string>;

struct WheelStep {
    /// Paths, globs or URLs: of wheels or, with `match`, of zips or directories that hold some.
    std::vector<std::string> from;
    std::string match;
    std::string python;
    std::string owner;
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
    /// Globs for what survives in `to`.
    std::vector<std::string> keep;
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

struct Step {
    using Action = std::variant<WheelStep, UninstallStep, GitStep, CopyStep, UnpackStep,
                                SymlinkStep, RemoveStep, ConfigEdit>;

    /// The step's key in the recipe, such as "wheel".
    std::string kind;
    /// "recipe.yaml:12"
    std::string where;
    Action action;
};

struct PublishSettings {
    Place to;
    std::vector<std::string> tags;
    std::vector<std::string> floating;
    /// `date` and `time`, as far as they were looked up.
    Parameters stamps;
};

struct Recipe {
    /// Valid as an image's name.
    std::string name;
    /// Where relative paths start.
    std::filesystem::path directory;
    Parameters parameters;
    std::vector<Input> inputs;
    /// Nothing for `scratch`.
    std::optional<Location> base;
    /// The top-level `config` is the last of them.
    std::vector<Step> steps;
    Suite suite;
    /// Whether the suite may look up an input.
    bool checks_use_inputs = false;
    PublishSettings publish;
};

}  // namespace graft
