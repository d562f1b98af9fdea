#include "build/pip/requirement_steps.hpp"

#include "build/pip/pip_run.hpp"
#include "build/pip/replacements.hpp"
#include "build/python_changes.hpp"
#include "build/python_steps.hpp"
#include "layers/python/version.hpp"
#include "registry/transfer.hpp"
#include "store/file_cache.hpp"
#include "support/json.hpp"
#include "support/time.hpp"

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
    try {
        return find_or_fetch(pinned, workspace);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Denied) {
            throw;
        }
        throw Error(error).with_hint(
            "give the index's login in the step's 'index' or in the host's PIP_INDEX_URL; one in the image's settings reaches only pip");
    }
}

void keep_in_store(const PinnedFile& file, const Store& store) {
    const FileCache cache(store, 0);
    if (const Digest key = FileCache::key_of_content(file.digest); !cache.find(key, file.name)) {
        static_cast<void>(cache.receive(*file.file.open(), file.name, key));
    }
}

PlannedStep plan_sources(const std::vector<WheelSource>& sources, const RequirementJob& job,
                         Workspace& workspace) {
    const IndexLogins logins(*job.wanted, job.pinned->lines);
    std::vector<Wheel> wheels(sources.size());
    LockedWheels locked(sources.size());
    parallel_for(sources.size(), kParallelTransfers, [&](std::size_t i) {
        const auto& [pinned, origin, copy] = sources[i];
        const std::string& url = pinned.url.redacted();
        logins.require_fit_for_lock(pinned.url);
        const PinnedFile file = obtain_wheel(sources[i], logins, workspace);
        if (job.keeps_all_wheels) {
            keep_in_store(file, workspace.store());
        }
        wheels[i] = Wheel::open(file, url);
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

/// What the image left unmet is not the step's to mend, unless the step's own wheel requires it.
bool is_let_be(const UnmetRequirement& unmet, const RequirementJob& job,
               const ReplacementRules& rules) {
    return !contains(job.own_projects, unmet.project) && rules.forbids_mending(unmet);
}

/// Gives metadata files without these requirements, which pip would report as conflicts.
std::map<ImagePath, std::string> metadata_without(const std::vector<UnmetRequirement>& hidden,
                                                  const ProjectSet& installed,
                                                  const MergedView& files) {
    std::map<ImagePath, std::string> edited;
    for (const UnmetRequirement& unmet : hidden) {
        const ImagePath path = files.resolve(installed.metadata_file_of(unmet.project));
        std::string& text = edited.try_emplace(path, files.read(path).value_or("")).first->second;
        const auto is_kept = [&](std::string_view line) {
            return !consume_prefix(line, "Requires-Dist:") || trim(line) != unmet.text;
        };
        text = join(filtered(split_lines(text), is_kept), "\n") + "\n";
    }
    return edited;
}

PlannedStep choose_wheels(const RequirementJob& job, const ChoiceContext& context,
                          Workspace& workspace) {
    const PythonEnvironment python =
        python_for(job.install->python, context.files, *context.config, context.rules);
    const ProjectSet installed = projects_for(python, context.files, *context.config);
    std::vector<RequirementLine> lines = job.pinned->lines;
    for (const std::string& project : job.own_projects) {
        const auto version = installed.version_of(project);
        if (!version) {
            throw Error::bad_input("the wheel of {} leaves no metadata under that name", project);
        }
        lines.push_back(
            {.text = exact_requirement(project, *version), .where = "the step's wheel"});
    }
    const ReplacementRules rules(installed, context.files, python, asked_by(job, installed),
                                 job.wanted->replace);
    const auto stays_unmet = [&](const UnmetRequirement& unmet) {
        return is_let_be(unmet, job, rules);
    };
    if (const auto [unmet, is_certain] = installed.judge(job.own_projects);
        job.pinned->lines.empty() && is_certain && std::ranges::all_of(unmet, stays_unmet)) {
        return plan_sources({}, job, workspace);
    }
    require_recent_pip(installed, python);
    const IndexLogins logins(*job.wanted, job.pinned->lines);
    RunSettings image = context.config->settings();
    image.env = overlay_env({{"HOME", home_in(context.files, image)}}, image.env);
    const PipRun pip({.layers = context.await_layers(),
                      .image = std::move(image),
                      .interpreter = python.interpreter,
                      .wanted = job.wanted,
                      .lines = concatenated(std::move(lines), rules.constraints()),
                      .logins = &logins,
                      .stand_ins = metadata_without(filtered(installed.unmet(), stays_unmet),
                                                    installed, context.files)},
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

PlannedStep plan_locked(const LockedWheels& locked, const RequirementJob& job,
                        Workspace& workspace) {
    const auto as_source = [](const LockedWheel& wheel) {
        return WheelSource{.pinned = {.url = Url::parse(wheel.url),
                                      .digest = wheel.digest,
                                      .has_query = wheel.has_query},
                           .origin = wheel.origin};
    };
    return plan_sources(transformed(locked, as_source), job, workspace);
}

/// An edit should not wait for the index, so a choice for the same files holds for the day.
PlannedStep choose_once_a_day(RequirementJob job, const ChoiceContext& context,
                              Workspace& workspace) {
    job.keeps_all_wheels = true;
    const auto host_index = [](const char* name) {
        return without_secrets_in(environment_variable(name).value_or(""));
    };
    const Digest key = Digest::of(
        compact_json({cut(to_rfc3339(now()), "T").before, context.identity_of_files(),
                      context.config->settings().env, job.install->python,
                      job.pinned->locked.question, transformed(kHostIndexVariables, host_index)}));
    const FileCache cache(workspace.store(), 0);
    if (const auto kept = context.commands->use_cache ? cache.find(key, "choice") : std::nullopt) {
        workspace.reporter().note(
            "reused today's choice of wheels; --no-cache asks the index again");
        return plan_locked(parse_wheels(read_all(*kept->file.open(), kept->file.size())), job,
                           workspace);
    }
    PlannedStep planned = choose_wheels(job, context, workspace);
    StringSource text(compact_wheels(planned.chosen.value_or(LockedWheels())));
    static_cast<void>(cache.receive(text, "choice", key));
    return planned;
}

}  // namespace

PlannedStep plan_requirements(const RequirementJob& job, Workspace& workspace) {
    if (const auto& locked = job.pinned->locked.wheels) {
        return plan_locked(*locked, job, workspace);
    }
    return {.work = ChoiceWork{[job, &workspace](const ChoiceContext& context) {
                return context.is_editing ? choose_once_a_day(job, context, workspace)
                                          : choose_wheels(job, context, workspace);
            }}};
}

PlannedStep plan_kind(const Pinned<PipStep>& pinned, const PlanContext& planning) {
    return plan_requirements(
        {.wanted = &pinned.step.wanted, .pinned = &pinned.source, .install = &pinned.step.install},
        *planning.workspace);
}

}  // namespace graft
