#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "registry/location.hpp"

// What a recipe asks for under `inputs`.
namespace graft {

struct GitInput {
    std::string url;
    std::string ref;
    /// The one that `ref` counts as being on; empty for the default one.
    std::string branch;
};

struct UrlInput {
    std::string url;
    std::optional<Digest> digest;
};

struct ImageInput {
    /// In a registry or in the store.
    Location name;
    /// A glob for the dated tags that the floating one may stand for.
    std::string dated;
};

struct GitHubRunInput {
    /// OWNER/NAME
    std::string repo;
    /// A file's name or an id.
    std::string workflow;
    /// A glob for its name.
    std::string artifact;
    std::string branch;
    /// Empty for the newest.
    std::string commit;
    /// Empty for any but a pull request.
    std::string event;
    bool run_must_pass = false;
};

struct WheelManifestInput {
    /// That of the branch's newest manifest.
    std::string url;
    /// Such as "cp312".
    std::string python;
    std::string branch;
    /// Empty for the newest.
    std::string commit;
    std::optional<GitHubRunInput> fallback;
};

struct PytorchCiInput {
    std::string repo;
    std::string workflow;
    std::string branch;
    /// Empty for the newest that is usable.
    std::string commit;
    /// The id of the one run of that commit that will do; empty for any.
    std::string run;
    /// A glob for the build environment or the job's id.
    std::string job;
    /// If not, only the build job must have.
    bool run_must_pass = false;
    RepositoryName images;
    std::string artifacts;
};

struct Input {
    using Request = std::variant<GitInput, UrlInput, ImageInput, GitHubRunInput, WheelManifestInput,
                                 PytorchCiInput>;

    std::string name;
    /// Its key in the recipe, such as "github-run".
    std::string kind;
    std::string where;
    Request request;
    /// All that was asked, without secrets, to tell whether a lock still answers it.
    std::string settings;
};

/// What `${{ inputs.NAME.FIELD }}` gives, by field.
using InputFields = std::map<std::string, std::string>;

/// A git input's `tree` is this and its name. Steps take that in place of a directory of the host.
inline constexpr std::string_view kInputTreePrefix = "input://";

}  // namespace graft
