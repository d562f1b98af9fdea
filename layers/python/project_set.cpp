#include "layers/python/project_set.hpp"

#include <fmt/core.h>

#include <set>

#include "layers/python/installed.hpp"
#include "layers/python/version.hpp"
#include "support/error.hpp"
#include "support/vectors.hpp"

namespace graft {

ProjectSet::ProjectSet(const PythonEnvironment& python, const MergedView& files)
    : markers_{{"implementation_name", "cpython"},
               {"implementation_version", python.version()},
               {"os_name", "posix"},
               {"platform_machine", python.machine},
               {"platform_python_implementation", "CPython"},
               {"platform_system", "Linux"},
               {"python_full_version", python.version()},
               {"python_version", fmt::format("3.{}", python.minor)},
               {"sys_platform", "linux"}} {
    const std::vector<ImagePath> own = python.scheme.site_directories();
    const auto sites = python.is_venv ? concatenated(own, python.user_sites)
                                      : concatenated(python.user_sites, own);
    for (const InstalledProject& project :
         installed_projects(files, concatenated(sites, python.system_sites))) {
        projects_.try_emplace(project.name, project.metadata(files));  // the first one shadows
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

bool ProjectSet::has_all_for(const Strings& names) const {
    const Judgement judgement = judge(transformed(names, normalize_project_name));
    return judgement.is_certain && judgement.unmet.empty();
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
        const std::string label = extra.empty() ? name : fmt::format("{}[{}]", name, extra);
        for (const std::string& text : metadata.all("Requires-Dist")) {
            try {
                const Requirement needed = Requirement::parse(text);
                if (!applies(needed, extra) || (!extra.empty() && applies(needed, ""))) {
                    continue;
                }
                judgement.is_certain = judgement.is_certain && !needed.has_url;
                if (std::string problem = problem_with(needed); !problem.empty()) {
                    judgement.unmet.push_back(
                        {.demand =
                             fmt::format("{} {} requires {}{}", label, metadata.get("Version"),
                                         needed.name, needed.specifiers),
                         .problem = std::move(problem)});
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

std::string ProjectSet::problem_with(const Requirement& requirement) const {
    const auto version = version_of(requirement.name);
    if (!version) {
        return "which is not installed";
    }
    const bool is_met = version->empty() || satisfies(*version, requirement.specifiers);
    return is_met ? "" : fmt::format("but {} is installed", *version);
}

}  // namespace graft
