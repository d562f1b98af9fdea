#include "build/python_steps.hpp"

#include "build/pip/requirement_steps.hpp"
#include "build/python_changes.hpp"
#include "build/step_planning.hpp"
#include "layers/archive/zip_directory.hpp"
#include "layers/files/accounts.hpp"
#include "layers/python/environment_editor.hpp"
#include "layers/python/requirement.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

EnvironmentEditor editor_for(const PythonEnvironment& python, const StepContext& context,
                             Workspace& workspace) {
    using Removing = EnvironmentEditor::Removing;
    return {python, context.rules == BuildRules::First ? Removing::ListedFiles : Removing::OwnFiles,
            *context.changes, workspace.store().scratch(), workspace.reporter()};
}

void require_distinct_projects(const std::vector<Wheel>& wheels) {
    std::map<std::string, std::string> seen;
    for (const Wheel& wheel : wheels) {
        const auto [first, is_new] =
            seen.try_emplace(normalize_project_name(wheel.name.project), wheel.name.file_name);
        if (!is_new) {
            throw Error::bad_input("{} and {} are the same project", first->second,
                                   wheel.name.file_name)
                .with_hint("narrow the pattern down to one of them");
        }
    }
}

/// An input may give a wheel one day and a zip around it the next, so one `match` serves both.
void require_match(const std::string& wheel, const std::string& match) {
    if (!match.empty() && !glob_matches(fs::path(match).filename().native(), wheel)) {
        throw Error::bad_input("the wheel {} does not match {}", wheel, match)
            .with_hint("correct 'from', or leave out 'match'");
    }
}

/// A wheel inside a zip has to be inflated first, since splicing needs to seek in it.
void open_bundled_wheels(const PinnedFile& bundle, const std::string& match, const Store& store,
                         std::vector<Wheel>& wheels) {
    const std::size_t before = wheels.size();
    for (const ZipMember& member : ZipDirectory(bundle.file, bundle.name)) {
        if (!member.is_directory() && glob_matches(match, member.name)) {
            wheels.push_back(Wheel::open(extract(member, bundle.digest, store)));
        }
    }
    if (wheels.size() == before) {
        throw Error::bad_input("nothing in {} matches {}", bundle.name, match)
            .with_hint("check 'match'; '*' does not cross '/', and '**' does");
    }
}

void report_changes(const std::vector<Wheel>& wheels, const ProjectSet& before,
                    Reporter& reporter) {
    Strings added;
    for (const Wheel& wheel : wheels) {
        const std::string project = normalize_project_name(wheel.name.project);
        const std::string version = wheel.metadata.get("Version");
        if (const auto old = before.version_of(project)) {
            reporter.note("replaced {} {} by {}", project, *old, version);
        } else {
            added.push_back(fmt::format("{} {}", project, version));
        }
    }
    if (!added.empty()) {
        reporter.note("added {}", join(added, ", "));
    }
}

}  // namespace

PythonEnvironment python_for(const std::string& interpreter, const MergedView& files,
                             const ImageConfig& config, BuildRules rules) {
    return find_python(files, {.interpreter = interpreter,
                               .search_path = config.settings().search_path(),
                               .architecture = config.platform().architecture,
                               .home = home_in(files, config.settings()),
                               .goes_by_library = rules > BuildRules::First});
}

ProjectSet projects_for(const PythonEnvironment& python, const MergedView& files,
                        const ImageConfig& config) {
    return {python, module_search_path(python, python_start_in(files, config.settings()), files),
            files};
}

PlannedStep plan_installing(std::string_view kind, std::vector<Wheel> wheels,
                            const InstallSettings& install, Workspace& workspace) {
    require_distinct_projects(wheels);
    std::string summary = fmt::format("{}{}", kind, wheels.empty() ? " (nothing to add)" : "");
    for (const Wheel& wheel : wheels) {
        summary += " " + wheel.name.file_name;
    }
    auto apply = [&install, wheels = std::move(wheels), &workspace](const StepContext& context) {
        const MergedView& files = context.changes->view();
        const PythonEnvironment python =
            python_for(install.python, files, *context.config, context.rules);
        StepEffects effects{.python = python,
                            .compiler = install.compile && !wheels.empty()
                                            ? std::optional(python.interpreter)
                                            : std::nullopt};
        std::optional<Owner> owner;
        if (!install.owner.empty()) {
            owner = resolve_owner(files, install.owner);
        }
        EnvironmentEditor editor = editor_for(python, context, workspace);
        for (const Wheel& wheel : wheels) {
            in_context(wheel.name.file_name,
                       [&] { effects.wheels.push_back(editor.install(wheel, owner)); });
        }
        report_changes(wheels, projects_for(python, context.changes->lower(), *context.config),
                       workspace.reporter());
        return effects;
    };
    return {.summary = summary,
            .work = FileWork{.apply = std::move(apply), .cutting = Cutting::LargeFiles}};
}

PlannedStep plan_kind(const Pinned<WheelStep>& pinned, const PlanContext& planning) {
    const WheelStep& step = pinned.step;
    Workspace& workspace = *planning.workspace;
    std::vector<Wheel> wheels;
    for (const Artifact& artifact : pinned.source.artifacts) {
        const PinnedFile file = planning.files->obtain(artifact).file;
        const auto* remote = std::get_if<PinnedUrl>(&artifact);
        if (file.name.ends_with(".whl") || (step.match.empty() && !file.name.ends_with(".zip"))) {
            require_match(file.name, step.match);
            wheels.push_back(Wheel::open(file, remote != nullptr ? remote->url.redacted() : ""));
        } else {
            open_bundled_wheels(file, step.match.empty() ? "*.whl" : step.match, workspace.store(),
                                wheels);
        }
    }
    const Strings projects = transformed(
        wheels, [](const Wheel& wheel) { return normalize_project_name(wheel.name.project); });
    PlannedStep planned =
        plan_installing(WheelStep::kKey, std::move(wheels), step.install, workspace);
    if (const auto& needs = pinned.source.needs; needs && step.needs) {
        planned.sequel.push_back(plan_requirements({.wanted = &*step.needs,
                                                    .pinned = &*needs,
                                                    .install = &step.install,
                                                    .own_projects = projects},
                                                   workspace));
    }
    return planned;
}

PlannedStep plan_kind(const Pinned<UninstallStep>& pinned, const PlanContext& planning) {
    const UninstallStep& step = pinned.step;
    const auto apply = [&step, &workspace = *planning.workspace](const StepContext& context) {
        const PythonEnvironment python =
            python_for(step.python, context.changes->view(), *context.config, context.rules);
        EnvironmentEditor editor = editor_for(python, context, workspace);
        for (const std::string& project : step.projects) {
            if (!editor.uninstall(project)) {
                workspace.reporter().warn("{} is not installed in {}", project,
                                          python.scheme.purelib.str());
            }
        }
        return StepEffects{.python = python};
    };
    return {.summary = "uninstall " + join(step.projects, " "), .work = FileWork{.apply = apply}};
}

}  // namespace graft
