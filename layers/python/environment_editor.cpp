#include "layers/python/environment_editor.hpp"

#include "layers/python/install.hpp"
#include "layers/python/requirement.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Owner owner_of_nearest(ImagePath directory, const MergedView& files) {
    while (!directory.is_root() && !files.exists(directory)) {
        directory = directory.parent();
    }
    return directory.is_root() ? Owner{} : files.stat(directory).value_or(Entry{}).owner;
}

}  // namespace

EnvironmentEditor::EnvironmentEditor(PythonEnvironment python, Removing removing,
                                     ChangeSet& changes, const fs::path& scratch,
                                     Reporter& reporter)
    : python_(std::move(python)),
      removing_(removing),
      changes_(&changes),
      reporter_(&reporter),
      spool_(scratch) {
    for (InstalledProject& project :
         installed_projects(changes.view(), python_.scheme.site_directories())) {
        installed_[project.name].push_back(std::move(project));
    }
}

ProvidedModules EnvironmentEditor::install(const Wheel& wheel, std::optional<Owner> owner) {
    const std::string project = normalize_project_name(wheel.name.project);
    const SourceTree files = plan_installation(wheel, python_, changes_->view(), spool_);
    const Owner chosen =
        owner.value_or(owner_of_nearest(python_.scheme.*wheel.root_area, changes_->view()));
    const Removal removal = remove(project);
    warn_of_overwriting(project, files);
    for (const SourceFile& file : files) {
        changes_->add_file(file.path, file.entry.mode, chosen, file.content);
        if (claims_) {
            claims_->add(project, file.path);
        }
    }
    report(project, removal);
    return ProvidedModules::of(project, files, python_, changes_->view());
}

bool EnvironmentEditor::uninstall(std::string_view name) {
    const std::string project = normalize_project_name(name);
    const bool was_installed = installed_.contains(project);
    report(project, remove(project));
    return was_installed;
}

Claims& EnvironmentEditor::claims() {
    return claims_ ? *claims_ : claims_.emplace(changes_->view(), python_.scheme);
}

Removal EnvironmentEditor::remove(const std::string& project) {
    const auto found = installed_.extract(project);
    if (!found) {
        return {};
    }
    Claims& others = claims();
    others.forget(project);
    return graft::uninstall(found.mapped(), python_,
                            removing_ == Removing::OwnFiles ? &others : nullptr, *changes_);
}

void EnvironmentEditor::warn_of_overwriting(const std::string& project, const SourceTree& files) {
    std::map<std::string, Strings> overwritten;
    for (const SourceFile& file : files) {
        if (changes_->view().lstat(file.path)) {
            for (const std::string& other : claims().on(file.path)) {
                overwritten[other].push_back(file.path.str());
            }
        }
    }
    for (const auto& [other, paths] : overwritten) {
        reporter_->warn(
            "{} overwrites files of {}: {}; if it replaces that project, 'uninstall' it too",
            project, other, list_briefly(paths));
    }
}

void EnvironmentEditor::report(const std::string& project, const Removal& removal) const {
    if (!removal.compiled.empty()) {
        reporter_->note("removed what the old {} had compiled: {}", project,
                        list_briefly(removal.compiled));
    }
    Strings unlisted;
    for (const ImagePath& path : removal.remaining) {
        if (claims_ && claims_->on(path).empty()) {  // the new version may have brought it
            unlisted.push_back(path.str());
        }
    }
    if (!unlisted.empty()) {
        reporter_->warn(
            "the old {} leaves files that no RECORD lists: {}; a 'remove' step can clear them",
            project, list_briefly(unlisted));
    }
    if (!removal.outside.empty()) {
        reporter_->warn("the old {} lists files outside {}, which stay: {}", project,
                        python_.scheme.prefix.str(), list_briefly(removal.outside));
    }
}

}  // namespace graft
