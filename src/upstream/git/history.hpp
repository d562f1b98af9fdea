#pragma once

#include <map>
#include <set>

#include "upstream/git/repository.hpp"

namespace graft {

/// The commits that `git describe` needs in order to count from an ancestor to a commit.
struct CommitSpan {
    std::set<std::string> commits;
    /// The commits whose parents are left out.
    std::set<std::string> shallow;
    /// False if deeper history could still change the span.
    bool is_certain = false;
};

/// The ancestry of one commit, fetched without trees and only as deep as it is needed.
class CommitHistory {
public:
    CommitHistory(const GitRepository& repository, std::string commit)
        : repository_(&repository), commit_(std::move(commit)) {}

    /// Fetches further back. Returns false if that brought nothing new.
    bool deepen();

    /// The commits so far, the newest first and each before its parents.
    [[nodiscard]] const Strings& order() const { return order_; }
    [[nodiscard]] CommitSpan span_from(const std::string& ancestor) const;

private:
    struct Commit {
        UnixTime time = 0;
        Strings parents;
    };

    [[nodiscard]] std::set<std::string> ancestry_of(const std::string& commit) const;
    void add_paths(const std::set<std::string>& ancestry, const std::set<std::string>& forks,
                   CommitSpan& span) const;

    const GitRepository* repository_;
    std::string commit_;
    std::int64_t depth_ = 0;
    Strings order_;
    std::map<std::string, Commit> commits_;
    /// The commits whose parents have not been fetched.
    std::set<std::string> boundary_;
};

}  // namespace graft
