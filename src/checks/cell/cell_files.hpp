#pragma once

#include <map>

#include "checks/runner/check_runner.hpp"
#include "support/secrets/masking.hpp"

namespace graft {

/// The files that a cell's commands leave. Globs start in its working directory, and no link leads
/// out of its root.
class CellFiles {
public:
    /// Notes what the check's globs match before any command has run.
    CellFiles(const Check& check, CheckRunner& runner);

    /// Lists the matching regular files. Throws if there are none, or if one is older than the run.
    [[nodiscard]] Strings written(const std::string& glob) const;
    [[nodiscard]] SourcePtr open(const std::string& path) const;

    /// Copies the matches, directories whole, below `directory`, and returns their paths in it.
    [[nodiscard]] Strings keep(const std::string& glob, const fs::path& directory,
                               const Secrets& secrets) const;

private:
    using Stamps = std::map<std::string, fs::file_time_type>;

    [[nodiscard]] Stamps find(const std::string& glob) const;

    CheckRunner* runner_;
    Stamps before_;
};

}  // namespace graft
