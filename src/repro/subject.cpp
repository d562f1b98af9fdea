#include "repro/subject.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/replay.hpp"
#include "checks/runner/tools.hpp"
#include "checks/selection.hpp"
#include "recipe/shipped.hpp"
#include "support/text/shell_words.hpp"

namespace graft {
namespace {

RecipeFile pytorch_recipe() {
    const ShippedRecipe& recipe = shipped_recipe("pytorch-nightly");
    return {recipe.text, recipe.name};
}

std::string name_for(const RepositoryName& image, const Digest& key) {
    return fmt::format("repro-{}-{}", fs::path(image.path).filename().native(), key.brief());
}

bool comes_from_pytorch_ci(const BuildRecord& record) {
    return std::ranges::any_of(record.lock.inputs,
                               [](const auto& input) { return input.second.kind == "pytorch-ci"; });
}

Image find_or_rebuild(const Results& results, const BuildOptions& options, Workspace& workspace) {
    const auto& record = results.record;
    try {
        return workspace.find(Location::parse(results.image()));
    } catch (const Error& error) {
        if (!record) {
            throw;
        }
        workspace.reporter().note("building it again, since {}", error.what());
    }
    Image image = replay(*record, options, workspace);
    if (image.digest() != results.digest) {
        throw Error::failed("building it again gave {}, and the result is for {}",
                            image.digest().str(), results.digest.str())
            .with_hint("use the versions of graft and git that made the result");
    }
    return image;
}

}  // namespace

ReproSubject ReproSubject::of_recipe(const RecipeFile& file, ResolveOptions options,
                                     const std::optional<UnixTime>& epoch, Workspace& workspace) {
    const PinnedRecipe pinned = resolve_recipe(file, options, workspace);
    const BuildRecord record = BuildRecord::of(pinned, epoch);
    options.lock = pinned.lock;
    const Suite suite = resolve_suite(file, options, workspace);
    return {.container_name = name_for(RepositoryName::parse(pinned.recipe.name),
                                       Digest::of(record.recipe + record.lock.compact())),
            .image_name = pinned.recipe.name,
            .settings = suite.container,
            .runs_commands = pinned.runs_commands() || pinned.has_open_step(),
            .cells = suite.checks,
            .obtain = [file, options = std::move(options), epoch](BuildOptions build,
                                                                  Workspace& later) {
                build.created = epoch;
                return build_image(resolve_recipe(file, options, later), build, later).image;
            }};
}

ReproSubject ReproSubject::of_image(const Location& location,
                                    const std::optional<Platform>& platform, Workspace& workspace) {
    const Image image = workspace.load(location, platform);
    const std::optional<BuildRecord> record = BuildRecord::find_in(image.config);
    return {.container_name = name_for(name_in(location.place), image.digest()),
            .image_name = location.str(),
            .settings = record && comes_from_pytorch_ci(*record)
                            ? pytorch_recipe().outline({}).suite.container
                            : ContainerSettings(),
            .record = record,
            .obtain = [entry = take_into_store(image, name_in(location.place), workspace.store())](
                          const BuildOptions& /*options*/, Workspace& later) {
                return later.load(entry);
            }};
}

ReproSubject ReproSubject::of_results(const Results& results) {
    return {.container_name =
                name_for(name_in(Location::parse(results.image_name).place), results.digest),
            .image_name = results.image(),
            .settings = results.container,
            .cells = results.definitions(),
            .record = results.record,
            .obtain = [results](const BuildOptions& options, Workspace& workspace) {
                return find_or_rebuild(results, options, workspace);
            }};
}

ReproSubject ReproSubject::of_job(const JobUrl& url, ResolveOptions options, Workspace& workspace) {
    const CiJob job = CiJob::look_up(url, workspace);
    for (const auto& [name, value] : job.parameters) {
        if (!options.parameters.try_emplace(name, value).second) {
            throw Error::bad_input("--set {}: the job decides that", name)
                .with_hint("leave it out");
        }
    }
    ReproSubject subject = of_recipe(pytorch_recipe(), std::move(options), std::nullopt, workspace);
    subject.container_name = container_name_for(url);
    subject.settings.env = overlay_env(subject.settings.env, job.env);
    subject.notice = "CI ran: " + job.command;
    return subject;
}

std::string ReproSubject::container_name_for(const JobUrl& url) {
    return fmt::format("repro-job-{}", url.job);
}

void ReproSubject::enter_cell(const std::string& id) {
    if (cells.empty()) {
        throw Error::bad_input("--cell: there are no checks here")
            .with_hint("name a recipe, a stage or a result, or add --recipe");
    }
    cell = find_cell(id, cells);
    is_cell = true;
    cell.env.emplace_back(kKnownBadVariable, fs::path(kToolsDirectory) / kKnownBadFile);
    container_name += "-" + Digest::of(cell.label()).brief().substr(0, 6);
    notice = "the check runs: ";
    for (const CheckCommand& command : cell.setup) {
        notice += join_shell_words(command.arguments) + " && ";
    }
    notice += join_shell_words(main_command(cell, kToolsDirectory).arguments);
}

}  // namespace graft
