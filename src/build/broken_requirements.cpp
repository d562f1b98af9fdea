#include "build/broken_requirements.hpp"

#include <array>

#include "build/python_steps.hpp"
#include "layers/python/project_set.hpp"
#include "store/image_files.hpp"

namespace graft {
namespace {

/// The image after a step that changed a Python's projects.
struct SiteChange {
    const PinnedStep* step = nullptr;
    MergedView files;
};

/// Finds the default Python, and those whose site directories these are.
std::map<ImagePath, PythonEnvironment> pythons_of(const std::set<ImagePath>& sites,
                                                  const MergedView& files,
                                                  const ImageConfig& config) {
    Strings interpreters{""};
    for (const ImagePath& site : sites) {  // PREFIX/lib/SERIES/site-packages
        const std::string_view series = site.name() == "dist-packages" ? "python3" : "python";
        for (const ImagePath& prefix :
             {site.parent().parent().parent(), ImagePath::parse("/usr")}) {
            interpreters.push_back((prefix / "bin" / site.parent().name()).str());
            interpreters.push_back((prefix / "bin" / series).str());
        }
    }
    std::map<ImagePath, PythonEnvironment> pythons;
    for (const std::string& interpreter : interpreters) {
        try {
            const PythonEnvironment python = python_for(interpreter, files, config, kCurrentRules);
            pythons.try_emplace(files.resolve(python.scheme.purelib), python);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::BadInput) {  // which says that there is no such Python
                throw;
            }
        }
    }
    return pythons;
}

/// A requirement stays the same one when the project that has it is upgraded.
std::array<std::string, 3> identity_of(const UnmetRequirement& unmet) {
    return {unmet.project, unmet.needed(), Requirement::parse(unmet.text).specifiers};
}

/// Blames each requirement on the step that left it as it is in the end.
std::map<UnmetRequirement, const PinnedStep*> blame_steps(const PythonEnvironment& python,
                                                          const ImageConfig& config,
                                                          const MergedView& base,
                                                          const std::vector<SiteChange>& changes) {
    std::map<std::array<std::string, 3>, UnmetRequirement> in_base;
    for (const UnmetRequirement& unmet : projects_for(python, base, config).unmet()) {
        in_base.emplace(identity_of(unmet), unmet);
    }
    std::map<UnmetRequirement, const PinnedStep*> blamed;
    for (const auto& [step, files] : changes) {
        const auto earlier = std::exchange(blamed, {});
        for (const UnmetRequirement& unmet : projects_for(python, files, config).unmet()) {
            // Removing what an old requirement names makes it a new one.
            const auto old = in_base.find(identity_of(unmet));
            if (old == in_base.end() || (old->second.found && !unmet.found)) {
                blamed[unmet] = earlier.contains(unmet) ? earlier.at(unmet) : step;
            }
        }
    }
    return blamed;
}

std::string name_of_step(const PinnedStep& step, const PinnedRecipe& pinned) {
    return step.instruction.empty()
               ? fmt::format("step {}, {}", &step - pinned.steps().data() + 1, step.step().name())
               : "the Dockerfile's " + step.instruction;
}

}  // namespace

Strings find_broken_requirements(const StageResult& result, const PinnedRecipe& pinned,
                                 Workspace& workspace) {
    const auto entries =
        filtered(result.entries, [](const StageEntry& entry) { return entry.layer.has_value(); });
    if (std::ranges::all_of(entries,
                            [](const StageEntry& entry) { return entry.step->accepts_unmet; })) {
        return {};
    }
    // The new layers are looked at alone first, since most builds leave every Python as it was.
    const std::size_t first = result.layers.size() - entries.size();
    const ImageFiles own(
        {result.layers.begin() + static_cast<std::ptrdiff_t>(first), result.layers.end()},
        workspace);
    std::set<ImagePath> sites;
    std::set<const PinnedStep*> suspects;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        for (const ImagePath& site : MergedView()
                                         .with(own.files_of(i))
                                         .find_directories({"site-packages", "dist-packages"})) {
            sites.insert(site);
            suspects.insert(entries[i].step);
        }
    }
    if (sites.empty()) {
        return {};
    }
    const ImageFiles base(pinned.base().layers, workspace);
    MergedView files = base.view();
    std::vector<SiteChange> changes;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        files = files.with(own.files_of(i));
        const PinnedStep* step = entries[i].step;
        if (i + 1 == entries.size() || (entries[i + 1].step != step && suspects.contains(step))) {
            changes.push_back({.step = step, .files = files});
        }
    }
    std::set<std::string> broken;
    for (const auto& [site, python] : pythons_of(sites, files, result.config)) {
        for (const auto& [unmet, step] : blame_steps(python, result.config, base.view(), changes)) {
            if (!step->accepts_unmet) {
                broken.insert(fmt::format("{} ({})", unmet.str(), name_of_step(*step, pinned)));
            }
        }
    }
    return {broken.begin(), broken.end()};
}

}  // namespace graft
