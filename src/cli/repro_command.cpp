#include <fmt/core.h>
#include <unistd.h>

#include "cli/attached.hpp"
#include "cli/inputs.hpp"
#include "repro/reproduce.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Docker's flags are checked now, but kept as words: they go on top of the subject's, later.
void add_recorded_flags(ContainerOptions& scratch, std::vector<std::string>& words,
                        std::vector<Flag>& flags) {
    for (Flag& flag : container_flags(scratch, ".")) {
        flag.apply = [&words, name = flag.name, check = flag.apply](const std::string& value) {
            check(value);
            words.push_back(fmt::format("--{}={}", name, value));
        };
        flags.push_back(std::move(flag));
    }
}

ReproSubject subject_of_job(Arguments given, bool may_resume, Workspace& workspace) {
    const JobUrl url = JobUrl::parse(given.image);
    const std::string name = ReproSubject::container_name_for(url);
    const auto earlier = Container::find_named(workspace.store().home(),
                                               given.container.empty() ? name : given.container);
    if (may_resume && earlier && earlier->record().subject == name) {
        return {.container_name = name,
                .settings = earlier->record().settings,
                .notice = earlier->record().notice};
    }
    given.recipe = "pytorch-nightly";
    return ReproSubject::of_job(url, recipe_from(given).options, workspace);
}

ReproSubject subject_of_stage(const Arguments& given, Workspace& workspace) {
    const Candidate stage = stage_from(given.image, given);
    ReproSubject subject = ReproSubject::of_image(stage.location(), std::nullopt, workspace);
    subject.settings = stage.suite.container;
    subject.cells = stage.suite.checks;
    return subject;
}

ReproSubject subject_from(Arguments given, bool may_resume, Workspace& workspace) {
    const std::string& what = given.image;
    const bool is_result = names_a_json_file(what);
    if (is_result && !Url::is_http(what) && Candidate::is_in(what)) {
        return subject_of_stage(given, workspace);
    }
    const bool is_recipe = names_a_recipe(what) && !is_result;
    if (!given.recipe.empty() && (is_recipe || Url::is_http(what))) {
        throw Error(ErrorKind::BadInput, "--recipe is for an image or a result", "leave it out");
    }
    if (Url::is_http(what)) {
        return subject_of_job(given, may_resume, workspace);
    }
    if (is_recipe) {
        given.recipe = what;
        const RecipeRequest request = recipe_from(given);
        return ReproSubject::of_recipe(request.file, request.options,
                                       job_options_from(given).created, workspace);
    }
    refuse_stray_recipe_flags(given);
    ReproSubject subject = is_result ? ReproSubject::of_results(Results::load(what))
                                     : ReproSubject::of_image(image_from(given, workspace),
                                                              platform_from(given), workspace);
    if (!given.recipe.empty()) {
        const Suite suite = suite_for(recipe_from(given), subject.record, workspace);
        subject.settings = suite.container;
        subject.cells = suite.checks;
    }
    return subject;
}

}  // namespace

ExitStatus repro_command(const Arguments& arguments, Console& console) {
    Arguments given = arguments;
    ReproRequest request{
        .streams = {.terminal = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1,
                    .input = true}};
    bool to_docker = false;
    std::string cell;
    ContainerOptions checked_only;
    std::vector<Flag> flags{
        Flag::list("set", '\0', "NAME=VALUE", "Give a value to one of the recipe's parameters",
                   given.assignments),
        Flag::text("lock", '\0', "FILE", "Take all that can move from this lock", given.lock),
        Flag::text("recipe", '\0', "RECIPE",
                   "For an image: start it with this recipe's container settings", given.recipe),
        Flag::text("cell", '\0', "ID", "Take on this check's environment, mounts and directory",
                   cell),
        Flag::toggle("fresh", '\0', "Throw away the edits of an earlier time", request.fresh),
        Flag::toggle("docker", '\0', "Give the image to Docker, and print the 'docker run' line",
                     to_docker),
        Flag::toggle("rm", '\0', "Remove a new container when it ends", request.auto_remove),
        Flag::text("name", '\0', "NAME", "The container, in place of the subject's own",
                   given.container),
        {.name = "entrypoint",
         .value = "PROGRAM",
         .help = "Run this in place of a shell",
         .apply = [&](const std::string& program) { request.entrypoint = program; }}};
    add_stream_flags(request.streams, flags);
    add_recorded_flags(checked_only, request.flags, flags);
    add_image_flags(given, flags);
    const auto operands =
        parse_or_help(arguments,
                      {.line = "repro [OPTIONS] RECIPE|IMAGE|STAGE|RESULT|JOB-URL [-- COMMAND...]",
                       .summary = "Open a shell in what CI ran",
                       .end = FlagsEnd::AtDoubleDash},
                      flags, console);
    if (!operands) {
        return ExitStatus::Done;
    }
    given.image = operands->words.front();
    request.command = operands->rest;

    const fs::path home = Store::default_home();
    std::optional<Workspace> workspace(std::in_place, home, console);
    request.name = given.container;
    ReproSubject subject =
        subject_from(given, !request.fresh && !to_docker && cell.empty(), *workspace);
    if (!cell.empty()) {
        subject.enter_cell(cell);
    }
    workspace.reset();  // a sandbox cannot be entered while there are threads
    console.settle();
    if (to_docker) {
        const std::string line = join_shell_words(hand_to_docker(subject, request, home, console));
        if (!subject.notice.empty()) {
            console.note(subject.notice);
        }
        console.result(line + "\n");
        return ExitStatus::Done;
    }
    std::optional<OwnStreams> streams;
    return status_of(reproduce(subject, request, home, console,
                               [&] { return streams.emplace(console).attachment(); }),
                     console);
}

}  // namespace graft
