#pragma once

#include <map>

#include "layers/files/metadata.hpp"
#include "layers/python/environment.hpp"
#include "layers/python/requirement.hpp"

namespace graft {

struct UnmetRequirement {
    /// The project that has the requirement, with its version and the extra that brings it, if any.
    std::string project;
    std::string version;
    std::string extra;
    /// The value of `Requires-Dist`.
    std::string text;
    /// The version that is installed instead, if there is one.
    std::optional<std::string> found;

    /// Gives the normalised name of what is required.
    [[nodiscard]] std::string needed() const;
    /// Such as "pandas 2.2.3 requires numpy>=1.23, which is not installed".
    [[nodiscard]] std::string str() const;
    auto operator<=>(const UnmetRequirement&) const = default;
};

/// The projects that one Python can import, with what they require.
class ProjectSet {
public:
    struct Judgement {
        std::vector<UnmetRequirement> unmet;
        /// False if a requirement was passed over, or names a URL.
        bool is_certain = true;
    };

    ProjectSet(const PythonEnvironment& python, const std::vector<ImagePath>& search_path,
               const MergedView& files);

    /// The keys are normalised names.
    [[nodiscard]] const std::map<std::string, Metadata>& all() const { return projects_; }
    [[nodiscard]] std::optional<std::string> version_of(std::string_view name) const;
    [[nodiscard]] const ImagePath& metadata_file_of(const std::string& name) const {
        return metadata_files_.at(name);
    }
    /// Parses the `Requires-Dist` values that apply to this Python without any extra.
    [[nodiscard]] std::vector<Requirement> requirements_in(const Strings& texts) const;

    /// Judges every project, and the extras that one asks of another. A requirement that is
    /// malformed, or that depends on the running kernel, is passed over.
    [[nodiscard]] std::vector<UnmetRequirement> unmet() const;
    /// Judges these projects, and all that they need down to the last level.
    [[nodiscard]] Judgement judge(const Strings& names) const;

private:
    [[nodiscard]] bool applies(const Requirement& requirement, const std::string& extra) const;

    MarkerValues markers_;
    std::map<std::string, Metadata> projects_;
    std::map<std::string, ImagePath> metadata_files_;
};

}  // namespace graft
