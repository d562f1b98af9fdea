#include <fmt/core.h>
#include <unistd.h>

#include "build/replay.hpp"
#include "checks/results_directory.hpp"
#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/flags/recipe_flags.hpp"
#include "cli/flags/rerun_flags.hpp"
#include "cli/flags/shared.hpp"
#include "cli/flags/values.hpp"
#include "repro/reproduce.hpp"
#include "support/text/shell_words.hpp"

namespace graft {
namespace {

struct ReproArguments {
    explicit ReproArguments(CommandLine& line) : recipe(line), pull(line) {
        line.operand(
            "SUBJECT",
            "A recipe, an image, a stage, a result or its directory, or the URL of a CI job",
            subject);
        line.flag("--recipe RECIPE", "For an image: start it with this recipe's container settings",
                  recipe.name);
        line.flag("--cell ID", "Take on this check's environment, mounts and directory", cell);
        line.flag("--fresh", "Throw away the edits of an earlier time", request.fresh);
        line.flag("--docker", "Give the image to Docker, and print the 'docker run' line",
                  to_docker);
        line.flag("--rm", "Remove a new container when it ends", request.auto_remove);
        line.flag("--name NAME", "The container, in place of the subject's own", request.name);
        line.repeatable("--entrypoint PROGRAM", "Run this in place of a shell",
                        into(request.entrypoint, std::identity()));
        declare_streams(line, request.streams);
        // Docker's flags are checked now, and kept as words, since they go on top of the subject's.
        ContainerOptions checked_only;
        for (Flag& flag : container_flags(checked_only, ".")) {
            flag.apply = [this, name = flag.name, check = flag.apply](const std::string& value) {
                check(value);
                request.flags.push_back(fmt::format("--{}={}", name, value));
            };
            line.add({flag});
        }
        declare_laziness(line);
        line.parse();
        request.command = line.rest();
    }

    RecipeFlags recipe;
    PullFlag pull;
    std::string subject;
    std::string cell;
    bool to_docker = false;
    ReproRequest request{
        .streams = {.terminal = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1,
                    .input = true}};
};

ReproSubject subject_of_job(const ReproArguments& arguments, Workspace& workspace) {
    const ReproRequest& request = arguments.request;
    const JobUrl url = JobUrl::parse(arguments.subject);
    const std::string name = ReproSubject::container_name_for(url);
    const auto earlier =
        Container::find_named(workspace.store().home(), request.name.empty() ? name : request.name);
    const bool may_resume = !request.fresh && !arguments.to_docker && arguments.cell.empty();
    if (may_resume && earlier && earlier->record().subject == name) {
        return {.container_name = name,
                .settings = earlier->record().settings,
                .notice = earlier->record().notice};
    }
    const RecipeRequest nightly =
        arguments.recipe.request_for(recipe_file_named("pytorch-nightly"));
    return ReproSubject::of_job(url, nightly.options, workspace);
}

ReproSubject with_suite(ReproSubject subject, const Suite& suite) {
    subject.settings = suite.container;
    subject.cells = suite.checks;
    return subject;
}

ReproSubject subject_of_results(const Results& results, const RecipeFlags& flags,
                                Reporter& reporter) {
    ReproSubject subject = ReproSubject::of_results(results);
    if (results.record && !can_replay(*results.record)) {
        subject.runs_commands = true;
        subject.obtain = [results,
                          recipe = recipe_of_night(results, flags, kDefaultResults, reporter)](
                             const BuildOptions& options, Workspace& workspace) {
            return image_of_results(results, recipe, options, workspace).image;
        };
    }
    return subject;
}

ReproSubject subject_from(const ReproArguments& arguments, Workspace& workspace) {
    const fs::path result = fs::path(arguments.subject) / ResultsDirectory::kResultFile;
    std::error_code no_directory;
    const std::string what = fs::exists(result, no_directory) ? result.string() : arguments.subject;
    if (fs::path(what).lexically_normal() / "" == fs::path(kDefaultResults) / "") {
        throw Error::not_found("{} holds no {}", what, ResultsDirectory::kResultFile)
            .with_hint(
                "a build that fails leaves none, and its own error has a 'graft repro' line");
    }
    const RecipeFlags& recipe = arguments.recipe;
    const bool is_result = names_a_json_file(what);
    if (is_result && !Url::is_http(what) && Candidate::is_in(what)) {
        const Candidate candidate = recipe.load_stage(what);
        return with_suite(ReproSubject::of_image(candidate.location(), std::nullopt, workspace),
                          candidate.suite);
    }
    const bool is_recipe = names_a_recipe(what) && !is_result;
    if (!recipe.name.empty() && (is_recipe || Url::is_http(what))) {
        throw Error::bad_input("--recipe is for an image or a result").with_hint("leave it out");
    }
    if (Url::is_http(what)) {
        return subject_of_job(arguments, workspace);
    }
    if (is_recipe) {
        const RecipeRequest request = recipe.request_for(recipe_file_named(what));
        return ReproSubject::of_recipe(request.file, request.options, source_date_epoch(),
                                       workspace);
    }
    recipe.refuse_strays();
    ReproSubject subject =
        is_result ? subject_of_results(Results::load(what), recipe, workspace.reporter())
                  : ReproSubject::of_image(arguments.pull.locate(what, workspace), recipe.platform,
                                           workspace);
    return recipe.name.empty()
               ? subject
               : with_suite(subject, recipe.load().suite_for(subject.record, workspace));
}

}  // namespace

ExitStatus repro_command(CommandLine& line, Console& console) {
    const ReproArguments arguments(line);
    const ReproRequest& request = arguments.request;
    const fs::path home = Store::default_home();
    std::optional<Workspace> workspace(std::in_place, home, console);
    ReproSubject subject = subject_from(arguments, *workspace);
    if (!arguments.cell.empty()) {
        subject.enter_cell(arguments.cell);
    }
    const std::shared_ptr<Holds> held = workspace->store().holds();
    workspace.reset();  // a sandbox cannot be entered while there are threads
    console.settle();
    if (arguments.to_docker) {
        const std::string command =
            join_shell_words(hand_to_docker(subject, request, home, console));
        if (!subject.notice.empty()) {
            console.note(subject.notice);
        }
        console.result(command + "\n");
        return ExitStatus::Done;
    }
    std::optional<OwnStreams> streams;
    return status_of(reproduce(subject, request, home, console,
                               [&] { return streams.emplace(console).attachment(); }),
                     console);
}

}  // namespace graft
