#include "recipe/starter/starter.hpp"

#include <fmt/core.h>

#include <string_view>

#include "recipe/recipe.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::string_view kOpening =
    R"yaml(# A recipe for graft: a base image, the steps on top of it, and the checks that gate its tags.
#   graft build --check                     build it into the local store, and run the checks
#   graft publish --set to=REGISTRY/NAME    build it, check it, push it and tag it
graft: 1
name: {}

# Change a parameter for one run with --set NAME=VALUE.
params:
{}  to: ""    # the repository to publish to, such as ghcr.io/team/app; empty for the local store

)yaml";

constexpr std::string_view kClosing = R"yaml(
publish:
  to: ${{ params.to }}
  tags: ["${{ timestamp }}"]    # a fixed tag, in UTC, which never moves
  floating: [latest]            # moves to each new image that passes the checks
)yaml";

constexpr std::string_view kFromDockerfile = R"yaml(base:
  dockerfile: {}
  deps: false    # as in Docker, the image may have Python packages that lack their requirements

# Steps go on top of what the Dockerfile builds:
# steps:
#   - pip: [einops]

# 'graft publish' tags the image only if every check passes inside it.
checks:
  - name: starts
    run: echo the image starts    # put a real test here
)yaml";

std::string yaml_text(const std::string& text) {
    return is_word(text, "_-./:@*+") && is_alphanumeric(text.front()) && !text.ends_with(':')
               ? text
               : compact_json(text);
}

bool builds_from_source(const ProjectSurvey& project) {
    return project.wheels.empty() && !project.build_file.empty();
}

bool brings_sources(const ProjectSurvey& project) {
    return project.wheels.empty() || project.requires_sources;
}

std::string usual_base(const ProjectSurvey& project) {
    if (!project.is_python()) {
        return "docker.io/library/debian:stable-slim";
    }
    // Only the full image has git and a compiler.
    const bool needs_tools =
        project.requires_sources || (builds_from_source(project) && project.has_version_from_git);
    return fmt::format("docker.io/library/python:{}{}",
                       project.python.empty() ? "3.12" : project.python,
                       needs_tools ? "" : "-slim");
}

/// Writes a list for a key of a step's settings, on as many lines as it takes.
std::string wrapped_list(const Strings& items) {
    constexpr std::size_t kWidth = 80;
    Strings lines;
    for (const std::string& item : transformed(items, yaml_text)) {
        if (lines.empty() || lines.back().size() + item.size() > kWidth) {
            lines.push_back(item);
        } else {
            lines.back() += ", " + item;
        }
    }
    return fmt::format("[{}]", join(lines, ",\n                "));
}

std::string source_step(const ProjectSurvey& project) {
    if (project.has_login) {
        throw Error::bad_input(
            "a URL in the requirements has a login, which would go into the image")
            .with_hint("take the URL out, and set it in PIP_INDEX_URL or PIP_EXTRA_INDEX_URL");
    }
    if (project.is_checkout) {
        return fmt::format(R"yaml(  - name: Add the sources
    git:
      url: .
      ref: ${{{{ params.commit }}}}
      to: /app
{}      uncommitted: true    # also your edits and new files, but not those that git ignores
      # Whatever is committed goes in. This list holds for the rest.
      exclude: {}
)yaml",
                           project.has_submodules ? "      submodules: true\n" : "",
                           wrapped_list(project.excluded));
    }
    return fmt::format(R"yaml(  - name: Add the sources
    copy:
      from: .
      to: /app
      exclude: {}
)yaml",
                       wrapped_list(project.excluded));
}

std::string pip_command_step(std::string_view title, std::string_view arguments,
                             const ProjectSurvey& project) {
    const Strings& variables = project.index_variables;
    return fmt::format(R"yaml(  - name: {}
    run: python3 -m pip install --no-cache-dir {}
    workdir: /app
    user: root
    env: {{PIP_BREAK_SYSTEM_PACKAGES: 1}}    # for a base whose Python is the system's
    {}secrets: [{}]    # a command gets only the host's variables that are named here
)yaml",
                       title, arguments, variables.empty() ? "# " : "",
                       variables.empty() ? "PIP_INDEX_URL" : join(variables, ", "));
}

/// What changes least comes first, so that an edit leaves its layers as they are.
std::string starter_steps(const ProjectSurvey& project) {
    std::string text = "steps:\n";
    if (project.has_requirements && !project.requires_sources) {
        text += "  - name: Install the requirements\n    pip: {requirements: requirements.txt}\n";
    }
    if (!project.tests.empty()) {
        text += "  - name: Install pytest, for the check\n    pip: [pytest]\n";
    }
    if (brings_sources(project)) {
        text += source_step(project);
    }
    if (project.requires_sources) {
        text += pip_command_step("Install the requirements", "-r requirements.txt", project);
    }
    if (builds_from_source(project)) {
        text += pip_command_step("Install the project", ".", project);
    }
    if (!project.wheels.empty()) {
        const std::string list = join(transformed(project.wheels, yaml_text), ", ");
        text += fmt::format(R"yaml(  - name: Install the project
    wheel:
      from: {}    # build it again after you change the code
      deps: true    # also install what it requires
)yaml",
                            project.wheels.size() == 1 ? list : "[" + list + "]");
    }
    if (!brings_sources(project)) {
        return text;
    }
    const bool needs_path =
        project.has_src_directory && project.build_file.empty() && project.is_python();
    return text + "\nconfig:\n  workdir: /app\n" +
           (needs_path ? "  env: {PYTHONPATH: /app/src}\n" : "");
}

std::string first_check(const ProjectSurvey& project) {
    const bool is_installed = !project.wheels.empty() || !project.build_file.empty();
    if (is_installed && !project.module.empty()) {
        return fmt::format(
            "  - name: import\n    workdir: /    # away from the sources\n    run: python3 -c 'import {}'\n",
            project.module);
    }
    if (!project.is_python()) {
        return "  - name: files\n    run: test -d /app    # put a real test here\n";
    }
    return brings_sources(project)
               ? "  - name: syntax\n    run: python3 -X pycache_prefix=/tmp/bytecode -m compileall -q /app\n"
               : "  - name: starts\n    run: python3 --version    # put a real test here, such as an import\n";
}

std::string starter_checks(const ProjectSurvey& project) {
    std::string text =
        "\n# 'graft publish' tags the image only if every check passes inside it.\nchecks:\n" +
        first_check(project);
    if (project.tests.empty()) {
        return text;
    }
    text += "  - name: tests\n";
    if (!brings_sources(project)) {
        text += fmt::format(
            "    mounts: [{{from: {0}, to: /tmp/project/{0}}}]    # a copy, which stays out of the image\n    workdir: /tmp/project\n",
            project.tests);
    }
    return text +
           fmt::format(
               "    run: python3 -m pytest {} --junitxml=/tmp/junit.xml\n    junit: /tmp/junit.xml\n",
               project.tests);
}

}  // namespace

std::string starter_recipe(const ProjectSurvey& project, const std::string& base) {
    const std::string name = image_name_after(project.name);
    if (base.empty() && !project.dockerfile.empty()) {
        return fmt::format(kOpening, name, "") + fmt::format(kFromDockerfile, project.dockerfile) +
               std::string(kClosing);
    }
    std::string parameter = fmt::format("  base: {}    # the image to start from\n",
                                        yaml_text(base.empty() ? usual_base(project) : base));
    if (project.is_checkout && brings_sources(project)) {
        parameter += "  commit: HEAD    # the commit to build; only HEAD gets your edits too\n";
    }
    return fmt::format(kOpening, name, parameter) + "base: ${{ params.base }}\n\n" +
           starter_steps(project) + starter_checks(project) + std::string(kClosing);
}

}  // namespace graft
