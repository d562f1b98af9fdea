#pragma once

#include "recipe/checks/suite.hpp"
#include "resolve/build_record.hpp"
#include "triage/commit_range.hpp"

namespace graft {

/// A repository whose commit differs between two builds.
struct MovedSource {
    /// The users are those of the later build.
    CommitUsers users;
    std::string before;
    std::string after;
    /// Empty for a repository on the building host.
    std::string url;
};

/// All that differs between the records of two builds. Each text is a phrase for people.
struct BuildChanges {
    std::vector<MovedSource> sources;
    std::string base;
    /// The wheels that pip chose.
    Strings packages;
    /// The wheels and archives that the recipe names.
    Strings files;
    /// The steps themselves, and the host's files that they copy.
    Strings steps;

    static BuildChanges between(const BuildRecord& earlier, const BuildRecord& later);

    /// All but the sources.
    [[nodiscard]] Strings others() const;
};

/// Maps commits to those that take their places.
using CommitMap = std::map<std::string, std::string>;

/// The checks as a build of the other commits has them: a check may be told its commit, or mount
/// files of it.
Suite with_commits(Suite suite, const CommitMap& commits);

/// The users of the record's main commit, as if it had been `before` in an earlier build.
std::optional<MovedSource> main_source_of(const BuildRecord& record, const std::string& before);

}  // namespace graft
