#include "layers/python/project_set.hpp"

#include <fmt/core.h>

#include <set>

#include "layers/python/installed.hpp"
#include "layers/python/version.hpp"
#include "support/error.hpp"
#include "support/vectors.hpp"

namespace graft {

std::string UnmetRequirement::needed() const {
    return normalize_project_name(Requirement::parse(text).name);
}

std::string UnmetRequirement::str() const {
    const Requirement requirement = Requirement::parse(text);
    return fmt::format("{}{} {} requires {}{}, {}", project, extra.empty() ? "" : "[" + extra + "]",
                       version, requirement.name, requirement.specifiers,
                       found ? "but " + *found + " is installed" : "which is not installed");
}

ProjectSet::ProjectSet(const PythonEnvironment& python, const std::vector<ImagePath>& search_path,
                       const MergedView& files)
    : markers_{{"implementation_name", "cpython"},
               {"implementation_version", python.version()},
               {"os_name", "posix"},
               {"platform_machine", python.machine},
               {"platform_python_implementation", "CPython"},
               {"platform_system", "Linux"},
               {"python_full_version", python.version()},
               {"python_version", fmt::format("3.{}", python.minor)},
               {"sys_platform", "linux"}} {
    for (const InstalledProject& project : installed_projects(files, search_path)) {
        // The first of a name shadows the others.
        if (metadata_files_.try_emplace(project.name, project.metadata_file(files)).second) {
            projects_.emplace(project.name, project.metadata(files));
        }
    }
}

std::optional<std::string> ProjectSet::version_of(std::string_view name) const {
    const auto found = projects_.find(normalize_project_name(name));
    return found == projects_.end() ? std::nullopt : std::optional(found->second.get("Version"));
}

std::vector<Requirement> ProjectSet::requirements_in(const Strings& texts) const {
    std::vector<Requirement> requirements;
    for (const std::string& text : texts) {
        try {
            if (Requirement requirement = Requirement::parse(text); applies(requirement, "")) {
                requirements.push_back(std::move(requirement));
            }
        } catch (const Error&) {
            // Ignored: the requirement cannot be judged.
        }
    }
    return requirements;
}

std::vector<UnmetRequirement> ProjectSet::unmet() const {
    return judge(transformed(projects_, [](const auto& project) { return project.first; })).unmet;
}

ProjectSet::Judgement ProjectSet::judge(const Strings& names) const {
    Judgement judgement;
    std::set<std::pair<std::string, std::string>> seen;
    auto pending =
        transformed(names, [](const std::string& name) { return std::pair(name, std::string()); });
    while (!pending.empty()) {
        const auto [name, extra] = std::move(pending.back());
        pending.pop_back();
        if (!projects_.contains(name) || !seen.emplace(name, extra).second) {
            continue;
        }
        const Metadata& metadata = projects_.at(name);
        for (const std::string& text : metadata.all("Requires-Dist")) {
            try {
                const Requirement needed = Requirement::parse(text);
                if (!applies(needed, extra) || (!extra.empty() && applies(needed, ""))) {
                    continue;
                }
                judgement.is_certain = judgement.is_certain && !needed.has_url;
                if (const auto found = version_of(needed.name);
                    !found || (!found->empty() && !satisfies(*found, needed.specifiers))) {
                    judgement.unmet.push_back({.project = name,
                                               .version = metadata.get("Version"),
                                               .extra = extra,
                                               .text = text,
                                               .found = found});
                }
                for (const std::string& wanted : concatenated(Strings{""}, needed.extras)) {
                    pending.emplace_back(normalize_project_name(needed.name), wanted);
                }
            } catch (const Error&) {
                judgement.is_certain = false;
            }
        }
    }
    return judgement;
}

bool ProjectSet::applies(const Requirement& requirement, const std::string& extra) const {
    if (requirement.marker.empty()) {
        return true;
    }
    MarkerValues values = markers_;
    values["extra"] = extra;
    return marker_holds(requirement.marker, values);
}

}  // namespace graft
