#pragma once

#include <vector>

#include "upstream/git/repository.hpp"

namespace graft {

struct LoggedCommit {
    std::string id;
    /// The first parent. It, the subject and the author may be unknown for the first of a list.
    std::string parent;
    std::string subject;
    std::string author;
};

std::string short_commit(const std::string& commit);

/// Lists `first` to `last` along first parents. Throws unless `last` descends from `first`.
std::vector<LoggedCommit> list_commits(const GitUrl& url, const std::string& first,
                                       const std::string& last, Workspace& workspace);

Error not_an_ancestor(const std::string& first, const std::string& last);

/// The address of a page such as "commit/ID" on a repository's web site. Empty if the repository is
/// not on the web.
std::string web_page_of(std::string_view repository, std::string_view page);

}  // namespace graft
