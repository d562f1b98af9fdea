#include "recipe/starter/project.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "recipe/starter/project_files.hpp"
#include "support/os/file.hpp"
#include "support/os/process.hpp"
#include "support/secrets/secret_text.hpp"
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

/// Joins a requirements file and those that it includes.
std::string all_requirements(const fs::path& file, int depth) {
    const std::string own = text_of_file(file);
    std::string text = own;
    for (const std::string_view line : split_lines(own)) {
        const Strings words = split_fields(line);
        if (depth > 0 && words.size() > 1 && is_one_of(words[0], {"-r", "--requirement"})) {
            text += "\n" + all_requirements(file.parent_path() / words[1], depth - 1);
        }
    }
    return text;
}

/// Finds `KEY = "..."` in the tables where pyproject.toml describes the project.
std::string setting_in_pyproject(std::string_view text, std::string_view key) {
    bool is_in_table = false;
    for (const std::string_view whole : split_lines(text)) {
        const std::string_view line = trim(cut(whole, "#").before);
        const Cut setting = cut(line, "=");
        if (line.starts_with('[')) {
            is_in_table = is_one_of(line, {"[project]", "[tool.poetry]"});
        } else if (is_in_table && trim(setting.before) == key) {
            return replace_all(replace_all(trim(setting.after), "\"", ""), "'", "");
        }
    }
    return "";
}

/// Two versions of one project cannot both be installed, so the one that was built last counts.
Strings wheels_in_dist(const fs::path& directory, fs::file_time_type last_edit) {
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
    if (std::ranges::all_of(all,
                            [&](const std::string& name) { return built(name) < last_edit; })) {
        return {};
    }
    if (newest.size() == all.size()) {
        return {"dist/*.whl"};
    }
    return transformed(newest, [](const auto& each) { return "dist/" + escape_glob(each.second); });
}

std::string python_for(const fs::path& directory, const ProjectSurvey& project,
                       std::string_view required) {
    constexpr std::uint64_t kUsualMinor = 12;
    std::string_view rest = cut(required, "3.").after;
    const std::uint64_t named = consume_number(rest).value_or(kUsualMinor);
    std::uint64_t minor = required.starts_with(">") ? std::max(named, kUsualMinor) : named;
    if (const Cut below = cut(required, "<3."); below.found) {
        rest = below.after;
        minor = std::min(minor, consume_number(rest).value_or(kUsualMinor + 1) - 1);
    }
    for (const std::string& name :
         project.wheels.empty() ? Strings() : names_in(directory / "dist")) {
        rest = cut(name, "-cp3").after;
        minor = contains(name, "-abi3-") ? minor : consume_number(rest).value_or(minor);
    }
    return minor == kUsualMinor ? "" : fmt::format("3.{}", minor);
}

/// Only a module with the project's name, or the one package in `src`, is surely installed.
std::string module_of(const fs::path& directory, const std::string& project) {
    std::string name = replace_all(replace_all(to_lower(project), "-", "_"), ".", "_");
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
               contains(line, "git+") ||
               (contains(line, '/') && !contains(line, "://") && !line.starts_with('-'));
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
    const std::string settings =
        pyproject + read_file_if_present(directory / "setup.py").value_or("");
    const std::string requirements = all_requirements(directory / "requirements.txt", 3);
    const auto has_any = [](std::string_view text, const Strings& parts) {
        return std::ranges::any_of(parts,
                                   [&](const std::string& part) { return contains(text, part); });
    };
    ProjectSurvey project{
        .name = setting_in_pyproject(pyproject, "name"),
        .has_src_directory = !names_in(directory / "src").empty(),
        .has_submodules = path_exists(directory / ".gitmodules"),
        .has_requirements = path_exists(directory / "requirements.txt"),
        .has_login = !find_url_secrets(requirements).empty(),
        .requires_sources = names_sources(requirements),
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
    const ProjectFiles files = ProjectFiles::of(directory, project.is_checkout);
    project.excluded = files.excluded;
    project.wheels = wheels_in_dist(
        directory, project.build_file.empty() ? fs::file_time_type::min() : files.last_edit);
    project.python =
        python_for(directory, project, setting_in_pyproject(pyproject, "requires-python"));
    project.index_variables = filtered(
        Strings{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"},
        [](const std::string& name) { return environment_variable(name.c_str()).has_value(); });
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
