#pragma once

#include "recipe/recipe_file.hpp"
#include "resolve/lock.hpp"
#include "upstream/git/commit_log.hpp"

// Which repository a recipe's commit is of, and the commits between two.

namespace graft {

/// The inputs and the `git` steps of a recipe that all have one commit.
struct CommitUsers {
    Strings inputs;
    std::vector<std::size_t> steps;
};

/// Where commits can be listed: by git, which has no limit of requests, or else by GitHub's API.
struct Upstream {
    std::optional<GitUrl> git;
    std::string github_name;

    static Upstream of(const CommitUsers& users, const std::vector<Input>& inputs,
                       const std::vector<Step>& steps, const fs::path& directory);

    [[nodiscard]] bool is_known() const { return git || !github_name.empty(); }
    /// Empty for a repository on this host, and for one that only GitHub's API names.
    [[nodiscard]] std::string public_url() const { return git ? git->recordable() : ""; }
    /// Lists the commits from `good` to `bad` along first parents.
    [[nodiscard]] std::vector<LoggedCommit> commits(const std::string& good, const std::string& bad,
                                                    Workspace& workspace) const;
};

/// The field by which an input is asked for one commit. Null for a kind that has none.
std::string* commit_field_of(Input& input);

/// Finds what takes its commit from the parameter.
CommitUsers users_of(const std::string& parameter, const RecipeFile& file, Parameters parameters);

struct CommitRange {
    /// The recipe's parameter that takes a commit.
    std::string parameter;
    /// Each end is a git revision, a tag of the recipe's images, an image, or a result.
    std::string good;
    std::string bad;
    /// If the URL is empty, the repository is the one whose commit the parameter selects.
    std::string repository;
};

Upstream upstream_of(const CommitRange& range, const RecipeFile& file,
                     const Parameters& parameters);

std::vector<LoggedCommit> commits_in(const CommitRange& range, const Upstream& upstream,
                                     const RecipeFile& file, const Parameters& parameters,
                                     Workspace& workspace);

}  // namespace graft
