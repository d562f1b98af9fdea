#pragma once

#include <compare>

#include "checks/candidate.hpp"

namespace graft {

/// Where commits can be fetched, by their ids.
using CommitUrls = std::map<std::string, GitUrl>;

/// For each of two images, a commit that is ahead of the other's in a repository that both use.
struct CommitLeads {
    std::optional<SourceCommit> left;
    std::optional<SourceCommit> right;

    /// An image is newer if it alone is ahead somewhere. Otherwise the two are unordered.
    [[nodiscard]] std::partial_ordering order() const;
};

CommitLeads compare_commits(const std::vector<SourceCommit>& left,
                            const std::vector<SourceCommit>& right, const CommitUrls& urls,
                            Workspace& workspace);

}  // namespace graft
