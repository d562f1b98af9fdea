#pragma once

#include <map>

#include "layers/files/metadata.hpp"
#include "layers/python/environment.hpp"
#include "layers/python/requirement.hpp"

namespace graft {

struct UnmetRequirement {
    /// Such as "pandas 2.2.3 requires numpy>=1.23".
    std::string demand;
    /// Such as "which is not installed".
    std::string problem;

    [[nodiscard]] std::string str() const { return demand + ", " + problem; }
    auto operator<=>(const UnmetRequirement&) const = default;
};

/// The projects that one Python can import, with what they require.
class ProjectSet {
public:
    ProjectSet(const PythonEnvironment& python, const MergedView& files);

    /// The keys are normalised names.
    [[nodiscard]] const std::map<std::string, Metadata>& all() const { return projects_; }
    [[nodiscard]] std::optional<std::string> version_of(std::string_view name) const;
    /// Parses the `Requires-Dist` values that apply to this Python without any extra.
    [[nodiscard]] std::vector<Requirement> requirements_in(const Strings& texts) const;

    /// Judges every project, and the extras that one asks of another. A requirement that is
    /// malformed, or that depends on the running kernel, is passed over.
    [[nodiscard]] std::vector<UnmetRequirement> unmet() const;
    /// Whether these projects are known to have all that they need, down to the last level.
    [[nodiscard]] bool has_all_for(const Strings& names) const;

private:
    struct Judgement {
        std::vector<UnmetRequirement> unmet;
        bool is_certain = true;
    };

    [[nodiscard]] Judgement judge(const Strings& names) const;
    [[nodiscard]] bool applies(const Requirement& requirement, const std::string& extra) const;
    /// Returns "" if the requirement is met.
    [[nodiscard]] std::string problem_with(const Requirement& requirement) const;

    MarkerValues markers_;
    std::map<std::string, Metadata> projects_;
};

}  // namespace graft
