#include "layers/python/unmet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "layers/python/installed.hpp"
#include "layers/python/requirement.hpp"
#include "layers/python/version.hpp"
#include "support/error.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Projects = std::map<std::string, Metadata>;

/// The kernel's release and version are left out: an image does not have them.
MarkerValues marker_values(const PythonEnvironment& python) {
    return {{"extra", ""},
            {"implementation_name", "cpython"},
            {"implementation_version", python.version()},
            {"os_name", "posix"},
            {"platform_machine", python.machine},
            {"platform_python_implementation", "CPython"},
            {"platform_system", "Linux"},
            {"python_full_version", python.version()},
            {"python_version", fmt::format("3.{}", python.minor)},
            {"sys_platform", "linux"}};
}

Projects importable_projects(const PythonEnvironment& python, const MergedView& files) {
    std::vector<ImagePath> sites = python.scheme.site_directories();
    sites.insert(sites.begin(), python.user_sites.begin(), python.user_sites.end());
    append(sites, python.system_sites);
    Projects projects;
    for (const InstalledProject& project : installed_projects(files, sites)) {
        projects.try_emplace(project.name, project.metadata(files));  // the first one shadows
    }
    return projects;
}

/// What is wrong with a requirement; empty if nothing is.
std::string problem_with(const Requirement& requirement, const Projects& projects) {
    const auto found = projects.find(normalize_project_name(requirement.name));
    if (found == projects.end()) {
        return "which is not installed";
    }
    const std::string version = found->second.get("Version");
    const bool met = version.empty() || satisfies(version, requirement.specifiers);
    return met ? "" : fmt::format("but {} is installed", version);
}

std::set<std::string> unmet_requirements(const PythonEnvironment& python, const MergedView& files) {
    const Projects projects = importable_projects(python, files);
    const MarkerValues values = marker_values(python);
    std::set<std::string> unmet;
    for (const auto& project : projects) {
        for (const std::string& text : project.second.all("Requires-Dist")) {
            try {
                const auto requirement = Requirement::parse(text);
                const std::string problem = problem_with(requirement, projects);
                if (!problem.empty() && marker_holds(requirement.marker, values)) {
                    unmet.insert(fmt::format("{} {} requires {}{}, {}", project.first,
                                             project.second.get("Version"), requirement.name,
                                             requirement.specifiers, problem));
                }
            } catch (const Error&) {
                // Ignored: a malformed requirement cannot be judged.
            }
        }
    }
    return unmet;
}

}  // namespace

Strings newly_unmet_requirements(const PythonEnvironment& python, const MergedView& before,
                                 const MergedView& after) {
    Strings added;
    std::ranges::set_difference(unmet_requirements(python, after),
                                unmet_requirements(python, before), std::back_inserter(added));
    return added;
}

}  // namespace graft
