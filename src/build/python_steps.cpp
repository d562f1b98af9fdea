#include <fmt/core.h>

#include "build/step_planning.hpp"
#include "layers/archive/zip_directory.hpp"
#include "layers/files/accounts.hpp"
#include "layers/python/install.hpp"
#include "layers/python/requirement.hpp"
#include "layers/python/uninstall.hpp"
#include "support/glob.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

PythonEnvironment python_for(const std::string& interpreter, const StepContext& context) {
    std::string home;
    best_effort(
        [&] {
            home = resolve_account(AccountFiles::in(context.changes->view()),
                                   context.config->settings().user)
                       .home;
        },
        [](const Error& /*a later step may add the user*/) {});
    PythonEnvironment python = find_python(context.changes->view(),
                                           {.interpreter = interpreter,
                                            .search_path = context.config->settings().search_path(),
                                            .architecture = context.config->platform().architecture,
                                            .home = home});
    context.pythons->try_emplace(python.interpreter, python);
    return python;
}

void require_distinct_projects(const std::vector<Wheel>& wheels) {
    std::map<std::string, std::string> seen;
    for (const Wheel& wheel : wheels) {
        const auto [first, is_new] =
            seen.try_emplace(normalize_project_name(wheel.name.project), wheel.name.file_name);
        if (!is_new) {
            throw Error(
                ErrorKind::BadInput,
                fmt::format("{} and {} are the same project", first->second, wheel.name.file_name),
                "narrow the pattern down to one of them");
        }
    }
}

/// An input may give a wheel one day and a zip around it the next, so one `match` serves both.
void require_match(const std::string& wheel, const std::string& match) {
    if (!match.empty() && !glob_matches(fs::path(match).filename().native(), wheel)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("the wheel {} does not match {}", wheel, match),
                    "correct 'from', or leave out 'match'");
    }
}

/// A wheel inside a zip has to be inflated first, since splicing needs to seek in it.
void open_bundled_wheels(const PinnedFile& bundle, const std::string& match, const Store& store,
                         std::vector<Wheel>& wheels) {
    const std::size_t before = wheels.size();
    for (const ZipMember& member : read_zip_directory(bundle.file, bundle.name)) {
        if (!member.is_directory() && glob_matches(match, member.name)) {
            wheels.push_back(Wheel::open(extract(member, bundle.digest, store)));
        }
    }
    if (wheels.size() == before) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("nothing in {} matches {}", bundle.name, match),
                    "check 'match'; '*' does not cross '/', and '**' does");
    }
}

}  // namespace

PlannedStep plan_wheel(const WheelStep& step, const std::vector<Artifact>& artifacts,
                       ArtifactFiles& files, Workspace& workspace) {
    std::vector<Wheel> wheels;
    for (const Artifact& artifact : artifacts) {
        const PinnedFile file = files.obtain(artifact).file;
        const auto* remote = std::get_if<PinnedUrl>(&artifact);
        if (file.name.ends_with(".whl") || (step.match.empty() && !file.name.ends_with(".zip"))) {
            require_match(file.name, step.match);
            wheels.push_back(Wheel::open(file, remote != nullptr ? remote->url.redacted() : ""));
        } else {
            open_bundled_wheels(file, step.match.empty() ? "*.whl" : step.match, workspace.store(),
                                wheels);
        }
    }
    require_distinct_projects(wheels);
    std::string summary = "wheel";
    for (const Wheel& wheel : wheels) {
        summary += " " + wheel.name.file_name;
    }
    return {.summary = summary,
            .change_files =
                [&step, wheels = std::move(wheels),
                 &reporter = workspace.reporter()](const StepContext& context) {
                    const PythonEnvironment python = python_for(step.python, context);
                    if (step.compile) {
                        *context.compiler = python.interpreter;
                    }
                    std::optional<Owner> owner;
                    if (!step.owner.empty()) {
                        owner = resolve_owner(context.changes->view(), step.owner);
                    }
                    for (const Wheel& wheel : wheels) {
                        in_context(wheel.name.file_name, [&] {
                            install(wheel, python, owner, *context.changes, reporter);
                        });
                    }
                },
            .may_be_cut = true};
}

PlannedStep plan_uninstall(const UninstallStep& step, Reporter& reporter) {
    return {.summary = "uninstall " + join(step.projects, " "),
            .change_files = [&step, &reporter](const StepContext& context) {
                const PythonEnvironment python = python_for(step.python, context);
                std::vector<Removal> removals;
                for (const std::string& project : step.projects) {
                    removals.push_back(uninstall(project, python, *context.changes));
                    if (!removals.back().was_installed) {
                        reporter.warn(fmt::format("{} is not installed in {}", project,
                                                  python.scheme.purelib.str()));
                    }
                }
                for (const Removal& removal : removals) {
                    report_side_effects(removal, python, context.changes->view(), reporter);
                }
            }};
}

}  // namespace graft
