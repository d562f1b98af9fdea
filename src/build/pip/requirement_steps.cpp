#include "build/pip/requirement_steps.hpp"

#include "build/pip/pip_run.hpp"
#include "build/pip/replacements.hpp"
#include "build/python_changes.hpp"
#include "build/python_steps.hpp"
#include "layers/python/version.hpp"
#include "registry/transfer.hpp"
#include "store/file_cache.hpp"

namespace graft {
namespace {

/// A wheel to install, and the host's copy of it if there is one.
struct WheelSource {
    PinnedUrl pinned;
    WheelOrigin origin = WheelOrigin::Needed;
    std::optional<fs::path> copy;
};

PinnedFile obtain_wheel(const WheelSource& source, const IndexLogins& logins,
                        Workspace& workspace) {
    PinnedUrl pinned = source.pinned;
    const FileCache cache(workspace.store());
    const std::string name = pinned.url.file_name();
    if (pinned.digest) {
        const Digest key = FileCache::key_of_content(*pinned.digest);
        auto file = cache.find(key, name);
        if (!file && source.copy) {
            file = cache.receive(*InputFile(*source.copy).open(), name, key);
        }
        if (file && file->digest == pinned.digest) {
            return *std::move(file);
        }
    }
    pinned.url = logins.complete(pinned.url);
    return find_or_fetch(pinned, workspace);
}

PlannedStep plan_sources(const std::vector<WheelSource>& sources, const RequirementJob& job,
                         Workspace& workspace) {
    const IndexLogins logins(*job.wanted, job.pinned->lines);
    std::vector<Wheel> wheels(sources.size());
    LockedWheels locked(sources.size());
    parallel_for(sources.size(), kParallelTransfers, [&](std::size_t i) {
        const auto& [pinned, origin, copy] = sources[i];
        const std::string& url = pinned.url.redacted();
        if (logins.masks().mask(url) != url) {
            throw Error::bad_input("the lock and the image would hold a secret, in the path of {}",
                                   logins.masks().mask(url))
                .with_hint("give it as the URL's password, or use a 'run' step");
        }
        wheels[i] = Wheel::open(obtain_wheel(sources[i], logins, workspace), url);
        wheels[i].origin = origin;
        locked[i] = {.url = url,
                     .has_query = pinned.has_query,
                     .digest = wheels[i].digest,
                     .origin = origin};
    });
    PlannedStep planned =
        plan_installing(PipStep::kKey, std::move(wheels), *job.install, workspace);
    planned.chosen = std::move(locked);
    return planned;
}

void require_recent_pip(const ProjectSet& installed, const PythonEnvironment& python) {
    const auto version = installed.version_of("pip");
    if (!version || !satisfies(*version, ">=22.2")) {
        throw Error::bad_input("choosing wheels takes pip 22.2 or later, and {} has {}",
                               python.interpreter.str(), version ? "pip " + *version : "none")
            .with_hint("add a 'wheel' step with a current pip's wheel before this one");
    }
}

/// Returns the requirements that the step states, or that its own wheels do.
std::vector<Requirement> asked_by(const RequirementJob& job, const ProjectSet& installed) {
    Strings texts;
    for (const RequirementLine& line : job.pinned->lines) {
        if (!line.is_constraint && !line.text.starts_with('-') && !Url::is_http(line.text)) {
            texts.emplace_back(cut(line.text, " --").before);
        }
    }
    for (const std::string& project : job.own_projects) {
        append(texts, installed.all().at(project).all("Requires-Dist"));
    }
    return installed.requirements_in(texts);
}

PlannedStep choose_wheels(const RequirementJob& job, const ChoiceContext& context,
                          Workspace& workspace) {
    const PythonEnvironment python =
        python_for(job.install->python, context.files, *context.config, context.rules);
    const ProjectSet installed(python, context.files);
    std::vector<RequirementLine> lines = job.pinned->lines;
    for (const std::string& project : job.own_projects) {
        const auto version = installed.version_of(project);
        if (!version) {
            throw Error::bad_input("the wheel of {} leaves no metadata under that name", project);
        }
        lines.push_back(
            {.text = exact_requirement(project, *version), .where = "the step's wheel"});
    }
    if (job.pinned->lines.empty() && installed.has_all_for(job.own_projects)) {
        return plan_sources({}, job, workspace);
    }
    require_recent_pip(installed, python);
    const ReplacementRules rules(installed, context.files, python, asked_by(job, installed),
                                 job.wanted->replace);
    const IndexLogins logins(*job.wanted, job.pinned->lines);
    RunSettings image = context.config->settings();
    image.env = overlay_env({{"HOME", home_in(context.files, image)}}, image.env);
    const PipRun pip({.layers = context.await_layers(),
                      .image = std::move(image),
                      .interpreter = python.interpreter,
                      .wanted = job.wanted,
                      .lines = concatenated(std::move(lines), rules.constraints()),
                      .logins = &logins},
                     *context.commands, workspace);
    for (const ChosenWheel& wheel : pip.chosen()) {
        if (contains(job.own_projects, wheel.project)) {
            throw Error::bad_input(
                "what the wheel of {} requires cannot be met, so pip would take {} instead",
                wheel.project, wheel.url.redacted())
                .with_hint(
                    "check its requirements and the index, or accept them as unmet with 'deps: false'");
        }
    }
    rules.require_allowed(pip.chosen());
    const auto as_source = [&](const ChosenWheel& wheel) {
        return WheelSource{.pinned = {.url = wheel.url, .digest = wheel.digest},
                           .origin = wheel.origin,
                           .copy = pip.download_of(wheel)};
    };
    return plan_sources(transformed(pip.chosen(), as_source), job, workspace);
}

}  // namespace

PlannedStep plan_requirements(const RequirementJob& job, Workspace& workspace) {
    const auto& locked = job.pinned->locked.wheels;
    if (!locked) {
        return {.work = ChoiceWork{[job, &workspace](const ChoiceContext& context) {
                    return choose_wheels(job, context, workspace);
                }}};
    }
    const auto as_source = [](const LockedWheel& wheel) {
        return WheelSource{.pinned = {.url = Url::parse(wheel.url),
                                      .digest = wheel.digest,
                                      .has_query = wheel.has_query},
                           .origin = wheel.origin};
    };
    return plan_sources(transformed(*locked, as_source), job, workspace);
}

PlannedStep plan_kind(const Pinned<PipStep>& pinned, const PlanContext& planning) {
    return plan_requirements(
        {.wanted = &pinned.step.wanted, .pinned = &pinned.source, .install = &pinned.step.install},
        *planning.workspace);
}

}  // namespace graft
