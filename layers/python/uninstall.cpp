#include "layers/python/uninstall.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "layers/python/entry_points.hpp"
#include "layers/python/installed.hpp"
#include "layers/python/requirement.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

class Uninstaller {
public:
    Uninstaller(const PythonEnvironment& python, ChangeSet& changes, Removal& removal)
        : python_(&python), changes_(&changes), removal_(&removal) {}

    void remove(const InstalledProject& project) {
        const ImagePath site = project.marker.parent();
        const std::string entry_points =
            read(project.metadata_directory(files()) / "entry_points.txt");
        if (project.marker.name().ends_with(".egg-link")) {
            drop_from_search_path(site, site.navigate(project.linked_directory(files())));
        } else if (project.marker.name().ends_with(".egg")) {
            drop_from_search_path(site, project.marker);
        } else if (const auto listed = project.listed_files(files())) {
            for (const ImagePath& path : *listed) {
                remove_file(path);
            }
        } else {
            remove_top_level(project);
        }
        for (const EntryPoint& script : parse_entry_points(entry_points, python_->minor)) {
            remove_file(python_->scheme.scripts.navigate(script.name));
        }
        changes_->remove(project.marker);  // whole: even an empty one would count as installed
    }

    void tidy_directories() {
        const Scheme& scheme = python_->scheme;
        for (const ImagePath& directory : std::views::reverse(touched_)) {  // children first
            if (directory == scheme.prefix || directory == scheme.scripts ||
                directory == scheme.purelib || directory == scheme.platlib) {
                continue;
            }
            if (is_emptied(directory)) {
                remove_directory(directory);
            } else if (is_in_site(directory)) {
                note_remaining(directory);
            }
        }
    }

private:
    [[nodiscard]] const MergedView& files() const { return changes_->view(); }
    [[nodiscard]] std::string read(const ImagePath& path) const {
        return files().read(path).value_or("");
    }
    [[nodiscard]] bool is_in_site(const ImagePath& path) const {
        return path.is_below(python_->scheme.purelib) || path.is_below(python_->scheme.platlib);
    }

    /// By its name, and by where the links on its way lead.
    [[nodiscard]] bool is_in_environment(const ImagePath& path) const {
        const Scheme& scheme = python_->scheme;
        const ImagePath real = files().resolve_parent(path);
        return path.is_below(scheme.prefix) &&
               std::ranges::any_of(
                   std::array{&scheme.prefix, &scheme.purelib, &scheme.platlib, &scheme.scripts},
                   [&](const ImagePath* area) { return real.is_below(files().resolve(*area)); });
    }

    void remove_file(const ImagePath& path) {
        if (!is_in_environment(path)) {
            removal_->outside.push_back(path.str());
            return;
        }
        if (files().is_real_directory(path)) {
            return;  // it may be shared, and goes below if it ends up empty
        }
        changes_->remove(path);
        removal_->removed.insert(path);
        if (path.name().ends_with(".py")) {  // Python would import these without their source
            changes_->remove(ImagePath::parse(path.str() + "c"));
            changes_->remove(ImagePath::parse(path.str() + "o"));
            remove_if_empty(path.parent() / "__pycache__");
        }
        // An empty directory in a site would still import, as a namespace package.
        ImagePath directory = path.parent();
        while (touched_.insert(directory).second && is_in_site(directory)) {
            directory = directory.parent();
        }
    }

    /// Bytecode without its source is of no use. In a site, neither are directories without files.
    [[nodiscard]] bool is_emptied(const ImagePath& directory) const {
        return std::ranges::all_of(files().list(directory), [&](const std::string& name) {
            const ImagePath path = directory / name;
            return name == "__pycache__" ||
                   (is_in_site(path) && files().is_real_directory(path) && is_emptied(path));
        });
    }

    void remove_if_empty(const ImagePath& directory) {
        if (files().list(directory).empty()) {
            remove_directory(directory);
        }
    }

    void remove_directory(const ImagePath& directory) {
        if (files().is_real_directory(directory)) {
            changes_->remove(directory);
        }
    }

    void note_remaining(const ImagePath& directory) {
        for (const std::string& name : files().list(directory)) {
            const ImagePath path = directory / name;
            if (directory.name() == "__pycache__" || touched_.contains(path)) {
                continue;
            }
            if (files().is_real_directory(path)) {
                note_remaining(path);
            } else {
                removal_->remaining.insert(path);
            }
        }
    }

    /// An egg-info with no list of files names its packages at least.
    void remove_top_level(const InstalledProject& project) {
        const auto top_level = files().read(project.marker / "top_level.txt");
        if (!top_level || project.marker.name().ends_with(".dist-info")) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("cannot uninstall {}: {} does not list its files", project.name,
                                    project.marker.str()),
                        "delete it and the project's files with a 'remove' step first");
        }
        const std::string shared = read(project.marker / "namespace_packages.txt");
        for (std::string_view name : split_lines(*top_level)) {
            name = trim(name);
            if (is_word(name, "_-") && std::ranges::count(split_lines(shared), name) == 0) {
                changes_->remove(project.marker.parent() / name);
                remove_file(project.marker.parent() / fmt::format("{}.py", name));
            }
        }
    }

    void drop_from_search_path(const ImagePath& site, const ImagePath& directory) {
        const ImagePath path = site / "easy-install.pth";
        const auto entry = files().stat(path);
        if (!entry) {
            return;
        }
        const std::string text = read(path);
        std::string kept;
        for (const std::string_view line : split_lines(text)) {
            if (site.navigate(trim(line)) != directory) {
                kept.append(line).append("\n");
            }
        }
        changes_->remove(path);
        changes_->add_file(path, entry->mode, entry->owner, Content::of_bytes(kept));
    }

    const PythonEnvironment* python_;
    ChangeSet* changes_;
    Removal* removal_;
    std::set<ImagePath> touched_;
};

}  // namespace

Removal uninstall(std::string_view project, const PythonEnvironment& python, ChangeSet& changes) {
    Removal removal{.project = normalize_project_name(project)};
    Uninstaller uninstaller(python, changes, removal);
    for (const auto& each : installed_projects(changes.view(), python.scheme.site_directories())) {
        if (each.name == removal.project && changes.view().lstat(each.marker)) {
            removal.was_installed = true;
            uninstaller.remove(each);
        }
    }
    uninstaller.tidy_directories();
    return removal;
}

void report_side_effects(const Removal& removal, const PythonEnvironment& python,
                         const MergedView& files, Reporter& reporter) {
    std::set<ImagePath> gone = removal.removed;
    std::erase_if(gone, [&](const ImagePath& path) {
        return path.name().ends_with(".pyc") || files.lstat(path).has_value();
    });
    for (const auto& [other, paths] : claims_on(gone, files, python.scheme)) {
        reporter.warn(fmt::format("removing {} took files that {} also lists: {}", removal.project,
                                  other, list_briefly(paths)));
    }

    std::set<std::string> strays;
    for (const ImagePath& path : removal.remaining) {
        strays.insert(path.str());
    }
    for (const auto& [other, paths] : claims_on(removal.remaining, files, python.scheme)) {
        for (const std::string& path : paths) {
            strays.erase(path);
        }
    }
    if (!strays.empty()) {
        reporter.warn(fmt::format(
            "the old {} leaves files that no RECORD lists: {}; a 'remove' step can clear them",
            removal.project, list_briefly({strays.begin(), strays.end()})));
    }
    for (const InstalledProject& other : installed_projects(files, python.user_sites)) {
        if (other.name == removal.project) {
            reporter.warn(fmt::format(
                "{} is also installed for the image's user, and Python finds that copy first: {}; a 'remove' step can clear it",
                other.name, other.marker.str()));
        }
    }
    if (!removal.outside.empty()) {
        reporter.warn(fmt::format("the old {} lists files outside {}, which stay: {}",
                                  removal.project, python.scheme.prefix.str(),
                                  list_briefly(removal.outside)));
    }
}

}  // namespace graft
