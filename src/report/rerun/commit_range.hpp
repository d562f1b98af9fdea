#pragma once

#include "resolve/resolve.hpp"

namespace graft {

struct CommitRange {
    /// The recipe's parameter that takes a commit.
    std::string parameter;
    std::string good;
    std::string bad;
    /// Empty for the repository that the recipe takes that parameter to.
    std::string repository;
};

/// Full ids, from the good commit to the bad one along first parents.
std::vector<std::string> commits_in(const CommitRange& range, const RecipeFile& file,
                                    Parameters parameters, Workspace& workspace);

}  // namespace graft
