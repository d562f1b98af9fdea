#pragma once

#include <string>

#include "support/types.hpp"

namespace graft {

/// What a look at a project's directory tells about the recipe that it needs.
struct ProjectSurvey {
    /// The Python project's name, or else the directory's.
    std::string name;
    /// The Python module to import, if one was found.
    std::string module;
    /// Paths or globs in `dist`, with one version of each project.
    Strings wheels;
    /// The directory of pytest's tests, if there are any.
    std::string tests;
    /// "Dockerfile" or "Containerfile", if there is one.
    std::string dockerfile;
    /// The file by which pip can build the project, if there is one.
    std::string build_file;
    bool has_requirements = false;
    /// Whether requirements.txt names a directory or a repository, which pip has to build.
    bool requires_sources = false;
    /// Whether the project's build asks git for the version.
    bool has_version_from_git = false;
    bool has_python_files = false;
    /// Whether the directory is the top of a git checkout that has a commit.
    bool is_checkout = false;

    static ProjectSurvey of(const fs::path& directory);

    [[nodiscard]] bool is_python() const;
};

}  // namespace graft
