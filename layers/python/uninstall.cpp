#include "layers/python/uninstall.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "layers/python/entry_points.hpp"
#include "layers/python/installed.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

bool is_compiled_module(std::string_view name) {
    return contains(name, ".so.") ||
           is_one_of(cut_last(name, ".").after, {"so", "o", "co", "hsaco", "cubin"});
}

class Uninstaller {
public:
    Uninstaller(const PythonEnvironment& python, const Claims* others, ChangeSet& changes)
        : python_(&python), others_(others), changes_(&changes) {}

    void remove(const InstalledProject& project) {
        const ImagePath site = project.marker.parent();
        const std::string entry_points =
            read(project.metadata_directory(files()) / "entry_points.txt");
        if (project.marker.name().ends_with(".egg-link")) {
            drop_from_search_path(site, site.navigate(project.linked_directory(files())));
        } else if (project.marker.name().ends_with(".egg")) {
            drop_from_search_path(site, project.marker);
        } else if (!project.for_each_listed_file(
                       files(), [&](const ImagePath& path) { remove_file(path); })) {
            remove_top_level(project);
        }
        for (const auto& [name, target] : parse_entry_points(entry_points, python_->minor)) {
            remove_file(python_->scheme.scripts.navigate(name));
        }
        changes_->remove(project.marker);  // whole: even an empty one would count as installed
    }

    /// Clears the directories that the removals emptied.
    Removal finish() && {
        for (const ImagePath& cache : caches_) {
            if (files().list(cache).empty()) {
                remove_directory(cache);
            }
        }
        for (const ImagePath& directory : touched_) {
            if (others_ != nullptr && is_in_site(directory) && !is_in_site(directory.parent())) {
                sweep_unlisted(directory, false);
            }
        }
        for (const ImagePath& directory : std::views::reverse(touched_)) {  // children first
            if (!contains(areas_, directory) && is_emptied(directory)) {
                remove_directory(directory);
            }
        }
        return std::move(removal_);
    }

private:
    [[nodiscard]] const MergedView& files() const { return changes_->view(); }
    [[nodiscard]] std::string read(const ImagePath& path) const {
        return files().read(path).value_or("");
    }
    [[nodiscard]] bool is_in_site(const ImagePath& path) const {
        return path.is_below(python_->scheme.purelib) || path.is_below(python_->scheme.platlib);
    }

    /// A path must be inside both by its name and by where the links on its way lead.
    [[nodiscard]] bool is_in_environment(const ImagePath& path) const {
        const ImagePath real = files().resolve_parent(path);
        const auto holds_it = [&](const ImagePath& area) {
            return real.is_below(files().resolve(area));
        };
        return path.is_below(python_->scheme.prefix) && std::ranges::any_of(areas_, holds_it);
    }

    void remove_file(const ImagePath& path) {
        if (!is_in_environment(path)) {
            removal_.outside.push_back(path.str());
            return;
        }
        if (files().is_real_directory(path)) {
            return;  // it may be shared, and goes below if it ends up empty
        }
        listed_in_.insert(path.parent());
        if (others_claim(path)) {
            return;
        }
        changes_->remove(path);
        if (path.name().ends_with(".py")) {  // Python would import these without their source
            changes_->remove(ImagePath::parse(path.str() + "c"));
            changes_->remove(ImagePath::parse(path.str() + "o"));
            caches_.insert(path.parent() / "__pycache__");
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

    [[nodiscard]] bool others_claim(const ImagePath& path) const {
        return others_ != nullptr && !others_->on(path).empty();
    }

    void remove_directory(const ImagePath& directory) {
        if (files().is_real_directory(directory)) {
            changes_->remove(directory);
        }
    }

    /// A directory in which nobody lists a file is the project's if its parent is.
    void sweep_unlisted(const ImagePath& directory, bool is_in_own) {
        const bool is_own =
            listed_in_.contains(directory) || (is_in_own && !others_claim(directory));
        for (const std::string& name : files().list(directory)) {
            const ImagePath path = directory / name;
            const EntryType type = files().lstat(path).value_or(Entry()).type;
            if (type == EntryType::Directory) {
                if (name != "__pycache__" && (is_own || touched_.contains(path))) {
                    sweep_unlisted(path, is_own);
                }
            } else if (is_own && !others_claim(path)) {
                remove_if_compiled(path, type);
            }
        }
    }

    void remove_if_compiled(const ImagePath& unlisted, EntryType type) {
        if (type == EntryType::File && is_compiled_module(unlisted.name())) {
            changes_->remove(unlisted);
            removal_.compiled.push_back(unlisted.str());
        } else {
            removal_.remaining.push_back(unlisted);
        }
    }

    /// An egg-info with no list of files names its packages at least.
    void remove_top_level(const InstalledProject& project) {
        const auto top_level = files().read(project.marker / "top_level.txt");
        if (!top_level || project.marker.name().ends_with(".dist-info")) {
            throw Error::bad_input("cannot uninstall {}: {} does not list its files", project.name,
                                   project.marker.str())
                .with_hint("delete it and the project's files with a 'remove' step first");
        }
        const std::string shared = read(project.marker / "namespace_packages.txt");
        for (std::string_view name : split_lines(*top_level)) {
            name = trim(name);
            if (is_word(name, "_-") && !contains(split_lines(shared), name)) {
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
    /// The environment's own directories, which stay even when they are emptied.
    std::array<ImagePath, 4> areas_{python_->scheme.prefix, python_->scheme.purelib,
                                    python_->scheme.platlib, python_->scheme.scripts};
    const Claims* others_;
    ChangeSet* changes_;
    Removal removal_;
    /// The directories of the listed files; those and their parents; and their `__pycache__`.
    std::set<ImagePath> listed_in_;
    std::set<ImagePath> touched_;
    std::set<ImagePath> caches_;
};

}  // namespace

Removal uninstall(const std::vector<InstalledProject>& installations,
                  const PythonEnvironment& python, const Claims* others, ChangeSet& changes) {
    Uninstaller uninstaller(python, others, changes);
    for (const InstalledProject& each : installations) {
        if (changes.view().lstat(each.marker)) {
            uninstaller.remove(each);
        }
    }
    return std::move(uninstaller).finish();
}

}  // namespace graft
