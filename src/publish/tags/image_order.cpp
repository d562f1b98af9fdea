#include "publish/tags/image_order.hpp"

#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string_view without_git_suffix(std::string_view url) {
    consume_suffix(url, "/");
    consume_suffix(url, ".git");
    return url;
}

/// The checkout that `ours` would replace: the one at its path, or else one of its repository.
std::optional<SourceCommit> counterpart(const SourceCommit& ours,
                                        const std::vector<SourceCommit>& theirs) {
    const auto repository = [](const SourceCommit& each) { return without_git_suffix(each.url); };
    const auto at_path = find_by(theirs, ours.path, &SourceCommit::path);
    return at_path || ours.url.empty() ? at_path : find_by(theirs, repository(ours), repository);
}

/// Goes by commit time. A rebase gives many commits the same one, and then git has to be asked.
bool is_ahead(const SourceCommit& commit, const SourceCommit& other, const CommitUrls& urls,
              Workspace& workspace) {
    if (commit.time != other.time || commit.commit == other.commit ||
        !is_lower_hex(commit.commit) || !is_lower_hex(other.commit)) {
        return commit.time > other.time;
    }
    const auto url =
        urls.contains(other.commit) ? urls.find(other.commit) : urls.find(commit.commit);
    try {
        return url != urls.end() &&
               is_ancestor(url->second, other.commit, other.time, commit.commit, workspace);
    } catch (const Error&) {
        return false;  // one of the commits is gone
    }
}

}  // namespace

std::partial_ordering CommitLeads::order() const {
    if (left.has_value() == right.has_value()) {
        return std::partial_ordering::unordered;
    }
    return left ? std::partial_ordering::greater : std::partial_ordering::less;
}

CommitLeads compare_commits(const std::vector<SourceCommit>& left,
                            const std::vector<SourceCommit>& right, const CommitUrls& urls,
                            Workspace& workspace) {
    CommitLeads leads;
    for (const SourceCommit& ours : left) {
        const auto theirs = counterpart(ours, right);
        if (theirs && is_ahead(*theirs, ours, urls, workspace)) {
            leads.right = theirs;
        } else if (theirs && is_ahead(ours, *theirs, urls, workspace)) {
            leads.left = ours;
        }
    }
    return leads;
}

}  // namespace graft
