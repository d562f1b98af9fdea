#include "cli/command_table.hpp"

namespace graft {
namespace {

/// CLI11 would follow each argument's name with "TEXT REQUIRED", which the usage line has said.
class PlainArguments : public CLI::Formatter {
public:
    std::string make_option_opts(const CLI::Option* option) const override {
        return option->get_positional() ? "" : Formatter::make_option_opts(option);
    }
};

}  // namespace

CommandTable::CommandTable(CLI::App& app, Arguments& arguments)
    : app_(&app), arguments_(&arguments) {
    app.formatter(std::make_shared<PlainArguments>());
    add_recipe_commands();
    add_check_commands();
    add_report_commands();
    add_rerun_commands();
    add_container_commands();
    add_image_commands();
    add_upkeep_commands();
}

CLI::App& CommandTable::command(const char* name, const char* summary, CommandFunction function) {
    CLI::App& command = *app_->add_subcommand(name, summary);
    command.callback([this, function] { chosen_ = function; });
    command.add_flag("--json", arguments_->json, "Print the result as one JSON document");
    command_names_.emplace_back(name);
    return command;
}

void CommandTable::repeatable(CLI::App& command, const char* flags, const char* value,
                              std::vector<std::string>& target, const char* help) {
    command.add_option(flags, target, help)->allow_extra_args(false)->option_text(value);
}

void CommandTable::add_recipe(CLI::App& command, const char* spelling, const char* help) {
    command.add_option(spelling, arguments_->recipe, help)
        ->option_text("RECIPE")
        ->required(*spelling != '-');
    repeatable(command, "--set", "NAME=VALUE", arguments_->assignments,
               "Give a value to one of the recipe's parameters (repeatable)");
    command.add_option("--lock", arguments_->lock, "Take all that can move from this lock")
        ->option_text("FILE");
    add_platform(command);
}

void CommandTable::add_platform(CLI::App& command, const char* help) {
    command.add_option("--platform", arguments_->platform, help)->option_text("OS/ARCH");
}

void CommandTable::add_image(CLI::App& command, const char* help) {
    command.add_option("IMAGE", arguments_->image, help)->required();
    command.add_flag("--pull", arguments_->pull,
                     "Use the registry's image even if the store has that name");
}

void CommandTable::add_results(CLI::App& command) {
    command
        .add_option("--results", arguments_->results,
                    "Where result.json and the logs go (default: graft-results)")
        ->option_text("DIR");
}

void CommandTable::add_sharing(CLI::App& command) {
    command.add_flag("--no-share-index", arguments_->no_share_index,
                     "Neither read nor write layer indexes in registries");
}

void CommandTable::add_selection(CLI::App& command) {
    repeatable(command, "--only", "GLOB", arguments_->only,
               "Just the checks with such a name (repeatable)");
    repeatable(command, "--cell", "ID", arguments_->cells, "Just this cell (repeatable)");
    repeatable(command, "--where", "FIELD=GLOB", arguments_->where,
               "Just the cells with such a field (repeatable)");
}

void CommandTable::add_retry(CLI::App& command) {
    command.add_flag("--retry-known-bad", arguments_->retry_known_bad,
                     "Run what is known-bad without gating on it, and say what passes now");
}

void CommandTable::add_command_flags(CLI::App& command) {
    command.add_flag("--no-cache", arguments_->no_cache, "Run every command of the build again");
    command
        .add_option("--network", arguments_->network,
                    "For those commands: host (the default) or none")
        ->option_text("MODE");
    repeatable(command, "--secret", "id=ID,src=FILE", arguments_->secrets,
               "For a Dockerfile's RUN --mount; env=NAME takes a variable (repeatable)");
}

void CommandTable::add_recipe_commands() {
    CLI::App& publish = command("publish", "Resolve, build, check, push and tag", publish_command);
    add_recipe(publish);
    repeatable(publish, "-t,--tag", "TAG", arguments_->names,
               "A fixed tag, in place of all the recipe's tags (repeatable)");
    publish.add_flag("--force", arguments_->force,
                     "Move fixed tags, and move floating ones to an older commit");
    publish.add_flag("--rebuild", arguments_->rebuild, "Build and check even if nothing is new");
    add_selection(publish);
    add_retry(publish);
    publish
        .add_flag("--stage", arguments_->stage,
                  "Push by digest and write stage.json, leaving checks and tags for later")
        ->excludes("--only", "--cell", "--where", "--retry-known-bad");
    add_results(publish);
    add_sharing(publish);
    publish.add_flag("--no-attest", arguments_->no_attest, "Attach neither provenance nor an SBOM");
    add_command_flags(publish);

    CLI::App& build =
        command("build", "Make the image in the local store, with no checks", build_command);
    add_recipe(
        build, "RECIPE",
        "A shipped recipe, a file ending in .yaml or .yml, or a directory with a Dockerfile");
    build
        .add_option("-f,--file", arguments_->dockerfile,
                    "The Dockerfile (default: the one in the directory)")
        ->option_text("FILE");
    repeatable(build, "--build-arg", "NAME[=VALUE]", arguments_->build_arguments,
               "Give a value to one of its ARGs (repeatable)");
    build.add_option("--target", arguments_->target, "Its stage to build (default: the last)")
        ->option_text("STAGE");
    build.add_flag("--pull", arguments_->pull,
                   "For FROM, use the registry's image even if the store has that name");
    add_command_flags(build);
    repeatable(build, "-t,--tag", "NAME", arguments_->names,
               "A name for the image (repeatable; default: the recipe's name)");
    build.add_flag("--push", arguments_->push, "Also send it to the registry of each name");
    build.add_option("-o,--output", arguments_->destination, "Also export it, as to oci:DIR[:TAG]")
        ->option_text("DEST");
    add_sharing(build);

    CLI::App& resolve =
        command("resolve", "Pin every input and show what would be built", resolve_command);
    add_recipe(resolve);
    resolve.add_option("-o,--output", arguments_->lock_output, "Write the lock to this file")
        ->option_text("FILE");

    command("recipes", "List the shipped recipes, or print one", recipes_command)
        .add_option("NAME", arguments_->recipe, "The one to print");
}

void CommandTable::add_check_commands() {
    CLI::App& check =
        command("check", "Run a recipe's checks inside an image, or else the GPU smoke benchmark",
                check_command);
    add_image(check, "NAME, local:NAME, oci:DIR[:TAG], or a stage.json");
    add_recipe(check, "--recipe");
    add_selection(check);
    add_retry(check);
    check.add_flag("--here", arguments_->here,
                   "This job is already inside the image: start no container");
    add_results(check);

    CLI::App& matrix =
        command("matrix", "Print the checks' cells as a GitHub Actions matrix", matrix_command);
    add_recipe(matrix, "RECIPE",
               "A shipped recipe, a file ending in .yaml or .yml, or a stage.json");
    add_selection(matrix);
    matrix
        .add_option("--group-by", arguments_->group_by,
                    "Make one job of the cells that agree in this field")
        ->option_text("FIELD");

    CLI::App& promote = command(
        "promote", "Tag a staged digest, if the results from all runners pass", promote_command);
    promote.add_option("STAGE", arguments_->image, "The stage.json of 'publish --stage'")
        ->required();
    promote.add_option("RESULT", arguments_->files,
                       "A result.json, or a directory to search for them");
    promote.add_flag("--force", arguments_->force,
                     "Move fixed tags, and move floating ones to an older commit");
}

void CommandTable::add_image_commands() {
    CLI::App& copy = command("copy", "Copy an image, keeping its digest", copy_command);
    copy.add_option(
            "SOURCE", arguments_->image,
            "NAME (in a registry), local:NAME, oci:DIR[:TAG], docker-daemon:NAME or docker-archive:FILE")
        ->required();
    copy.add_option("DEST", arguments_->destination, "The same forms")->required();
    add_platform(copy, "Copy just this image of a multi-platform one");
    add_sharing(copy);

    CLI::App& inspect =
        command("inspect", "Show an image's digest, config and layers", inspect_command);
    add_image(inspect);
    add_platform(inspect);

    CLI::App& verify =
        command("verify", "Build an image again from what it carries, and compare", verify_command);
    verify
        .add_option("IMAGE", arguments_->image, "NAME (in a registry), local:NAME or oci:DIR[:TAG]")
        ->required();
    add_platform(verify);

    add_prune_command();

    command("images", "List the images in the local store", images_command);
    command("rmi", "Remove images from the local store", rmi_command)
        .add_option("IMAGE", arguments_->names, "NAME[:TAG] or NAME@DIGEST")
        ->required();

    CLI::App& login =
        command("login", "Check a registry login and save it where Docker does", login_command);
    login.add_option("REGISTRY", arguments_->registry, "HOST[:PORT] (default: Docker Hub)");
    login.add_option("-u,--username", arguments_->username, "Asked for if absent")
        ->option_text("USER");
    auto* password = login.add_option("-p,--password", arguments_->password,
                                      "Visible to other processes: prefer --password-stdin");
    login
        .add_flag("--password-stdin", arguments_->password_from_stdin,
                  "Read the password from standard input")
        ->excludes(password);
}

void CommandTable::add_prune_command() {
    CLI::App& prune = command("prune", "Remove old tags from a registry", prune_command);
    prune.add_option("REPOSITORY", arguments_->image, "A name without a tag")->required();
    repeatable(prune, "--match", "GLOB", arguments_->patterns,
               "The tags that may go (repeatable; required)");
    prune.add_option("--keep", arguments_->keep, "Keep this many of the newest that match")
        ->option_text("N");
    prune
        .add_option("--older-than", arguments_->older_than,
                    "Keep those that are not this old, as in 14d")
        ->option_text("AGE");
    prune.add_flag("--by-created", arguments_->by_created,
                   "Where a push has no date, go by when another tool built the image");
    prune.add_flag("-y,--yes", arguments_->yes, "Carry out the plan, and do not just show it");
    prune
        .add_option("--hub-api", arguments_->hub_api,
                    "Docker Hub's own API (default for docker.io: https://hub.docker.com)")
        ->option_text("URL");
}

void CommandTable::add_container_commands() {
    // These three are here for the help alone, since they read their own flags.
    command("repro", "Open a shell in what CI ran", repro_command);
    command("run", "Run a command in a new container, as 'docker run' does", run_container_command);
    command("exec", "Run a command in a running container", exec_command);

    CLI::App& ps = command("ps", "List containers", ps_command);
    ps.add_flag("-a,--all", arguments_->all, "Also those that have stopped");
    ps.add_flag("-q,--quiet", arguments_->quiet, "Print their ids alone");
    ps.add_flag("--no-trunc", arguments_->no_trunc, "Print whole ids and commands");
    repeatable(ps, "-f,--filter", "KEY=VALUE", arguments_->filters,
               "name=PATTERN, id=PREFIX or status=running|exited|created");

    const auto add_containers = [&](CLI::App& each) -> CLI::App& {
        each.add_option("CONTAINER", arguments_->names, "A name or an id")->required();
        return each;
    };
    add_containers(command("stop", "Stop containers", stop_command))
        .add_option("-t,--time,--timeout", arguments_->seconds,
                    "How long to wait before killing (default: 10)")
        ->option_text("SECONDS");
    add_containers(command("rm", "Remove containers", rm_command))
        .add_flag("-f,--force", arguments_->force,
                  "Kill one that is running, and ignore one that is absent");

    const auto add_container = [&](CLI::App& each) -> CLI::App& {
        each.add_option("CONTAINER", arguments_->container, "A name or an id")->required();
        return each;
    };
    add_container(command("start", "Start a stopped container again, detached", start_command));
    CLI::App& logs = add_container(command("logs", "Print a container's output", logs_command));
    logs.add_flag("-f,--follow", arguments_->follow, "Go on until it ends");
    logs.add_option("-n,--tail", arguments_->tail, "Start with this many lines")->option_text("N");

    CLI::App& commit =
        add_container(command("commit", "Make an image of a container's changes", commit_command));
    commit.add_option("NAME", arguments_->destination, "Its name in the local store");
    commit.add_option("-m,--message", arguments_->message, "For the image's history")
        ->option_text("TEXT");
    commit.add_flag("--no-pause", arguments_->no_pause, "Let it run while it is read");

    CLI::App& cp = command("cp", "Copy files into or out of a container", cp_command);
    cp.add_option("SOURCE", arguments_->image, "PATH or CONTAINER:PATH")->required();
    cp.add_option("DEST", arguments_->destination, "The other of the two")->required();
    cp.add_flag("-L,--follow-link", arguments_->follow, "Follow SOURCE if it is a link");
    cp.add_flag("-a,--archive", arguments_->archive, "Keep owners");
}

void CommandTable::add_upkeep_commands() {
    CLI::App& gc = command("gc", "Free space in the local store", gc_command);
    gc.add_option("--older-than", arguments_->older_than,
                  "Remove what was last used this long ago (default: 14d)")
        ->option_text("AGE");
    gc.add_option("--max-size", arguments_->max_size,
                  "Remove the least recently used, down to this size")
        ->option_text("SIZE");
    gc.add_flag("--all", arguments_->all, "Remove all that no tag or container needs");
    gc.add_flag("--dry-run", arguments_->dry_run, "Only say how much would go");

    command("doctor", "Say what this machine can do, and how to mend what it cannot",
            doctor_command)
        .add_flag("--store", arguments_->store,
                  "Verify the store, and mend what can be made again");
}

}  // namespace graft
