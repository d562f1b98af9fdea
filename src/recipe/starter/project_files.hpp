#pragma once

#include "support/os/file.hpp"
#include "support/text/strings.hpp"

namespace graft {

/// A project's files, divided into those that belong in its image and those that do not.
struct ProjectFiles {
    /// Globs for `exclude`. They cover the usual homes of credentials, and virtual environments.
    /// Unless `is_checkout`, they also cover what git would ignore and what .dockerignore names.
    Strings excluded;
    /// When the newest of the other Python files, or of the build's settings, was written.
    fs::file_time_type last_edit = fs::file_time_type::min();

    static ProjectFiles of(const fs::path& directory, bool is_checkout);
};

}  // namespace graft
