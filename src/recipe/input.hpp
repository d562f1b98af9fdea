#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "registry/location.hpp"

// What a recipe asks for under `inputs`.
namespace graft {

struct GitInput {
    static constexpr std::string_view kKey = "git";
    std::string url;
    std::string ref;
    /// The branch that `ref` counts as being on; empty for the default one.
    std::string branch;
};

struct UrlInput {
    static constexpr std::string_view kKey = "url";
    std::string url;
    std::optional<Digest> digest;
};

struct ImageInput {
    static constexpr std::string_view kKey = "image";
    /// An image in a registry or in the store.
    Location name;
    /// A glob for the dated tags that the floating tag may stand for.
    std::string dated;
};

struct GitHubRunInput {
    static constexpr std::string_view kKey = "github-run";
    /// OWNER/NAME
    std::string repo;
    /// The workflow's file name or id.
    std::string workflow;
    /// A glob for the artifact's name.
    std::string artifact;
    std::string branch;
    /// Empty for the newest.
    std::string commit;
    /// Empty for any event but a pull request.
    std::string event;
    bool run_must_pass = false;
};

struct WheelManifestInput {
    static constexpr std::string_view kKey = "wheel-manifest";
    /// The URL of the branch's newest manifest.
    std::string url;
    /// A Python tag, such as "cp312".
    std::string python;
    std::string branch;
    /// Empty for the newest.
    std::string commit;
    std::optional<GitHubRunInput> fallback;
};

struct PytorchCiInput {
    static constexpr std::string_view kKey = "pytorch-ci";
    std::string repo;
    std::string workflow;
    std::string branch;
    /// Empty for the newest that is usable.
    std::string commit;
    /// The id of one of the commit's runs; empty for any.
    std::string run;
    /// A glob for the build environment or the job's id.
    std::string job;
    /// If false, only the build job must have passed.
    bool run_must_pass = false;
    RepositoryName images;
    std::string artifacts;
};

struct Input {
    using Request = std::variant<GitInput, UrlInput, ImageInput, GitHubRunInput, WheelManifestInput,
                                 PytorchCiInput>;

    std::string name;
    std::string where;
    Request request;
    /// The whole request as text without secrets, to tell whether a lock still answers it.
    std::string settings;

    /// The key of the request's kind, by which recipes and locks name it.
    [[nodiscard]] std::string_view key() const {
        return std::visit([]<typename Kind>(const Kind& /*input*/) { return Kind::kKey; }, request);
    }
};

/// What `${{ inputs.NAME.FIELD }}` gives, by field.
using InputFields = std::map<std::string, std::string>;

/// A git input's `tree` is this prefix and the input's name. Steps take it like a directory.
inline constexpr std::string_view kInputTreePrefix = "input://";

}  // namespace graft
