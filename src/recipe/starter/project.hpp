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
    /// Paths or globs in `dist`, with one version of each project. There are none if the sources
    /// can be built and are newer.
    Strings wheels;
    /// The directory of pytest's tests, if there are any.
    std::string tests;
    /// "Dockerfile" or "Containerfile", if there is one.
    std::string dockerfile;
    /// The file by which pip can build the project, if there is one.
    std::string build_file;
    /// The Python that a wheel or `requires-python` asks for, such as "3.13", if 3.12 will not do.
    std::string python;
    /// Globs for the files that stay out of the image.
    Strings excluded;
    /// The variables of this shell that name a package index.
    Strings index_variables;
    bool has_src_directory = false;
    bool has_submodules = false;
    bool has_requirements = false;
    /// Whether a URL in the requirements has a password or a token.
    bool has_login = false;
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
