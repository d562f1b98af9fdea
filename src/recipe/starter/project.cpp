#include "recipe/starter/project.hpp"

#include <algorithm>
#include <map>
#include <system_error>

#include "support/os/file.hpp"
#include "support/os/process.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Strings names_in(const fs::path& directory) {
    std::error_code ignored;
    return fs::is_directory(directory, ignored) ? list_directory(directory) : Strings();
}

std::string text_of_file(const fs::path& path) {
    return path_exists(path) ? read_text_file(path) : "";
}

/// Finds `name = "..."` in the tables where pyproject.toml has the project's name.
std::string name_in_pyproject(std::string_view text) {
    bool is_in_table = false;
    for (const std::string_view whole : split_lines(text)) {
        const std::string_view line = trim(cut(whole, "#").before);
        const Cut setting = cut(line, "=");
        if (line.starts_with('[')) {
            is_in_table = is_one_of(line, {"[project]", "[tool.poetry]"});
        } else if (is_in_table && trim(setting.before) == "name") {
            return replace_all(replace_all(trim(setting.after), "\"", ""), "'", "");
        }
    }
    return "";
}

/// Two versions of one project cannot both be installed, so the one that was built last counts.
Strings wheels_in_dist(const fs::path& directory) {
    const Strings all = filtered(names_in(directory / "dist"),
                                 [](const std::string& name) { return name.ends_with(".whl"); });
    const auto built = [&](const std::string& name) {
        std::error_code ignored;
        return fs::last_write_time(directory / "dist" / name, ignored);
    };
    std::map<std::string, std::string> newest;
    for (const std::string& name : all) {
        std::string& kept = newest[to_lower(cut(name, "-").before)];
        if (kept.empty() || built(name) >= built(kept)) {
            kept = name;
        }
    }
    if (!all.empty() && newest.size() == all.size()) {
        return {"dist/*.whl"};
    }
    return transformed(newest, [](const auto& each) { return "dist/" + escape_glob(each.second); });
}

/// Only a module with the project's name, or the one package in `src`, is surely installed.
std::string module_of(const fs::path& directory, const std::string& project) {
    const std::string name = replace_all(replace_all(to_lower(project), "-", "_"), ".", "_");
    const auto is_name = [](const std::string& word) {
        return is_word(word, "_") && !is_digit(word.front());
    };
    for (const fs::path& parent : {directory / "src", directory}) {
        if (is_name(name) &&
            (path_exists(parent / name / "__init__.py") || path_exists(parent / (name + ".py")))) {
            return name;
        }
    }
    const Strings packages = filtered(names_in(directory / "src"), [&](const std::string& each) {
        return is_name(each) && path_exists(directory / "src" / each / "__init__.py");
    });
    return packages.size() == 1 ? packages.front() : "";
}

bool has_test_file(const fs::path& directory, int depth) {
    return std::ranges::any_of(names_in(directory), [&](const std::string& name) {
        return glob_matches("test_*.py", name) || glob_matches("*_test.py", name) ||
               (depth > 0 && has_test_file(directory / name, depth - 1));
    });
}

bool names_sources(std::string_view requirements) {
    return std::ranges::any_of(split_lines(requirements), [](std::string_view whole) {
        const std::string_view line = trim(cut(whole, "#").before);
        return line.starts_with("-e") || line.starts_with("--editable") || line.starts_with('.') ||
               contains(line, "git+");
    });
}

bool has_a_commit(const fs::path& directory) {
    return path_exists(directory / ".git") && find_program("git") &&
           run_command({.arguments = {"git", "rev-parse", "--verify", "--quiet", "HEAD"},
                        .directory = directory})
                   .status == 0;
}

}  // namespace

ProjectSurvey ProjectSurvey::of(const fs::path& directory) {
    const std::string pyproject = text_of_file(directory / "pyproject.toml");
    const std::string settings = pyproject + text_of_file(directory / "setup.py");
    const auto has_any = [](std::string_view text, const Strings& parts) {
        return std::ranges::any_of(parts,
                                   [&](const std::string& part) { return contains(text, part); });
    };
    ProjectSurvey project{
        .name = name_in_pyproject(pyproject),
        .wheels = wheels_in_dist(directory),
        .has_requirements = path_exists(directory / "requirements.txt"),
        .requires_sources = names_sources(text_of_file(directory / "requirements.txt")),
        .has_version_from_git =
            has_any(settings, {"setuptools_scm", "setuptools-scm", "hatch-vcs", "versioneer"}),
        .has_python_files = std::ranges::any_of(
            names_in(directory), [](const std::string& name) { return name.ends_with(".py"); }),
        .is_checkout = has_a_commit(directory)};
    if (project.name.empty()) {
        project.name = directory.filename();
    }
    project.module = module_of(directory, project.name);
    // A pyproject.toml may hold nothing but the settings of tools.
    if (has_any(pyproject, {"[project]", "[build-system]", "[tool.poetry]"})) {
        project.build_file = "pyproject.toml";
    } else if (path_exists(directory / "setup.py")) {
        project.build_file = "setup.py";
    }
    for (const char* name : {"test", "tests"}) {
        project.tests = has_test_file(directory / name, 2) ? name : project.tests;
    }
    for (const char* name : {"Containerfile", "Dockerfile"}) {
        project.dockerfile = path_exists(directory / name) ? name : project.dockerfile;
    }
    return project;
}

bool ProjectSurvey::is_python() const {
    return !wheels.empty() || !build_file.empty() || !tests.empty() || has_requirements ||
           has_python_files;
}

}  // namespace graft
