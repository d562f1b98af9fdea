#include "layers/python/hiding.hpp"

#include <fmt/core.h>

#include <set>

#include "layers/python/requirement.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The suffixes are in the order in which Python tries them.
Strings module_suffixes(const PythonEnvironment& python) {
    return {fmt::format(".cpython-3{}{}-{}-linux-gnu.so", python.minor,
                        python.free_threaded ? "t" : "", python.machine),
            ".abi3.so", ".so", ".py", ".pyc"};
}

/// Many wheels ship these by accident, and as many checkouts have their own.
bool is_packed_by_accident(std::string_view top, const std::string& project) {
    return normalize_project_name(top) != project &&
           is_one_of(top, {"app",   "benchmarks", "build", "common",  "config",   "conftest",
                           "data",  "doc",        "docs",  "example", "examples", "lib",
                           "main",  "scripts",    "setup", "src",     "test",     "testing",
                           "tests", "tools",      "util",  "utils"});
}

/// "a.b" for `SITE/a/b.py`, and "a.__init__" for `SITE/a/__init__.py`. Empty if it is no module.
std::string module_name_of(const ImagePath& file, const PythonEnvironment& python,
                           const Strings& suffixes) {
    for (const ImagePath* site : {&python.scheme.purelib, &python.scheme.platlib}) {
        for (const std::string& suffix : suffixes) {
            if (std::string_view name = file.str();
                file.is_below(*site) && consume_suffix(name, suffix)) {
                name.remove_prefix(site->str().size() + 1);
                return is_word(name, "_/") ? replace_all(name, "/", ".") : "";
            }
        }
    }
    return {};
}

/// Appends the directories of a site's `.pth` files. Some lines of code put theirs in front.
void add_site(const ImagePath& site, const MergedView& files, std::vector<ImagePath>& path) {
    path.push_back(site);
    for (const std::string& name : files.list(site)) {
        const std::string text = name.ends_with(".pth") ? files.read(site / name).value_or("") : "";
        const bool is_inserted = contains(text, "__egginsert");  // as easy_install wrote it
        for (std::string_view line : split_lines(without_byte_order_mark(text))) {
            const bool is_code = line.starts_with("import ") || line.starts_with("import\t");
            if (is_code) {
                line = trim(cut(line, "sys.path.insert(0,").after);
                line = line.starts_with("'/") || line.starts_with("\"/")
                           ? cut(line.substr(1), line.substr(0, 1)).before
                           : "";
            }
            if (!trim(line).empty() && !line.starts_with('#')) {
                path.insert(is_code || is_inserted ? path.begin() : path.end(),
                            site.navigate(trim(line)));
            }
        }
    }
}

class ModuleFinder {
public:
    ModuleFinder(const PythonEnvironment& python, const MergedView& files)
        : suffixes_(module_suffixes(python)), files_(&files) {}

    /// The file that importing the module ends at. If a package on the way lacks the rest of the
    /// name, that is the package's own file.
    [[nodiscard]] std::optional<ImagePath> find(std::string_view module,
                                                std::vector<ImagePath> directories) const {
        const auto names = split(module, '.');
        std::optional<ImagePath> reached;
        for (std::size_t level = 0; level < names.size(); ++level) {
            Match match = look_up(names[level], directories, level + 1 < names.size());
            reached = match.file ? match.file : reached;
            directories = std::move(match.directories);
        }
        return reached;
    }

private:
    struct Match {
        std::optional<ImagePath> file;
        /// Where its submodules are looked for.
        std::vector<ImagePath> directories;
    };

    [[nodiscard]] Match look_up(std::string_view name, const std::vector<ImagePath>& directories,
                                bool is_parent) const {
        Match name_space;
        for (const ImagePath& directory : directories) {
            const ImagePath package = directory / name;
            const auto init = with_suffix(package / "__init__");
            // Alone on the path, a package has nothing to share its name with.
            const auto has_rival = [&](const ImagePath& other) {
                return other != directory && files_->is_directory(other / name);
            };
            if (init && !(is_parent && std::ranges::any_of(directories, has_rival) &&
                          shares_its_name(*init))) {
                return {.file = init, .directories = {package}};
            }
            if (const auto file = init ? std::nullopt : with_suffix(package)) {
                return {.file = file};
            }
            name_space.directories.push_back(package);
        }
        return name_space;
    }

    [[nodiscard]] std::optional<ImagePath> with_suffix(const ImagePath& stem) const {
        for (const std::string& suffix : suffixes_) {
            ImagePath file = ImagePath().navigate(stem.str() + suffix);
            if (const auto entry = files_->stat(file); entry && entry->type == EntryType::File) {
                return file;
            }
        }
        return std::nullopt;
    }

    /// The older kinds of namespace package say so in their code. Reading it may cost a pass over
    /// its layer, so it is done once.
    [[nodiscard]] bool shares_its_name(const ImagePath& init) const {
        const auto [known, is_new] = shared_.try_emplace(init);
        if (is_new && init.name().ends_with(".py")) {
            const std::string code = files_->read(init).value_or("");
            known->second = contains(code, "extend_path") || contains(code, "declare_namespace");
        }
        return known->second;
    }

    Strings suffixes_;
    const MergedView* files_;
    mutable std::map<ImagePath, bool> shared_;
};

}  // namespace

ProvidedModules ProvidedModules::of(std::string project, const SourceTree& installed,
                                    const PythonEnvironment& python, const MergedView& image) {
    constexpr std::size_t kMostOfANamespace = 100;  // a copy that hides any would hide these
    const Strings suffixes = module_suffixes(python);
    std::set<std::string, std::less<>> packages;
    for (const SourceFile& file : installed) {
        if (file.path.name().starts_with("__init__.")) {
            packages.emplace(cut_last(module_name_of(file.path, python, suffixes), ".").before);
        }
    }
    ProvidedModules provided{.project = std::move(project), .python = python};
    std::map<std::string, std::size_t> counts;
    for (const SourceFile& file : installed) {
        const std::string spelled = module_name_of(file.path, python, suffixes);
        std::string_view name = spelled;
        consume_suffix(name, ".__init__");
        bool is_in_package = false;
        for (Cut parent = cut_last(name, "."); parent.found;
             parent = cut_last(parent.before, ".")) {
            is_in_package = is_in_package || packages.contains(parent.before);
        }
        const std::string top(cut(name, ".").before);
        // Within a package, only a directory of the same name can come before a module.
        const bool has_rival =
            is_in_package && !packages.contains(name) &&
            image.is_directory(file.path.parent() / cut(file.path.name(), ".").before);
        if (!name.empty() && (!is_in_package || has_rival) &&
            (provided.files.contains(std::string(name)) || ++counts[top] <= kMostOfANamespace)) {
            provided.files[std::string(name)].push_back(file.path);
        }
    }
    const auto is_stray = [&](const auto& module) {
        return is_packed_by_accident(cut(module.first, ".").before, provided.project);
    };
    if (!std::ranges::all_of(provided.files, is_stray)) {
        std::erase_if(provided.files, is_stray);
    }
    return provided;
}

std::vector<ImagePath> module_search_path(const PythonEnvironment& python, const PythonStart& start,
                                          const MergedView& files) {
    std::map<std::string, std::string> variables = start.variables;
    std::vector<ImagePath> path;
    if (const std::string& given = variables["PYTHONPATH"]; !given.empty()) {
        for (const std::string_view directory : split(given, ':')) {
            path.push_back(start.workdir.navigate(directory));
        }
    }
    std::vector<ImagePath> sites = python.scheme.site_directories();
    if (!python.user_sites.empty() && variables["PYTHONNOUSERSITE"].empty()) {
        const std::string& base = variables["PYTHONUSERBASE"];
        sites.insert(python.is_venv ? sites.end() : sites.begin(),
                     ImagePath().navigate(base.empty() ? start.home + "/.local" : base) / "lib" /
                         python.series() / "site-packages");
    }
    append(sites, python.system_sites);
    for (const ImagePath& site : sites) {
        add_site(site, files, path);
    }
    return path;
}

std::optional<HiddenModule> find_hidden_module(const ProvidedModules& modules,
                                               const std::vector<ImagePath>& search_path,
                                               const MergedView& files) {
    const ModuleFinder finder(modules.python, files);
    for (const auto& [name, own] : modules.files) {
        if (!files.exists(own.front())) {
            continue;
        }
        const auto found = finder.find(name, search_path);
        if (found && std::ranges::none_of(own, [&](const ImagePath& file) {
                return files.resolve(file) == files.resolve(*found);
            })) {
            return HiddenModule{.name = name, .hidden_by = *found};
        }
    }
    return std::nullopt;
}

}  // namespace graft
