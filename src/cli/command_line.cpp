#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <sstream>

#include "support/error.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

class CommandLine : Pinned {
public:
    explicit CommandLine(Arguments& arguments) : arguments_(&arguments) {
        app_.set_version_flag("--version", "graft " GRAFT_VERSION);
        app_.add_flag("--json", arguments.json, "Print the result as one JSON document");
        app_.require_subcommand(0, 1);
        app_.footer(
            "Exit status: 0 done, 1 failed, 2 bad usage or input, 3 the checks did not pass, 130 interrupted.");
        add_recipe_commands();
        add_image_commands();
    }

    CommandFunction parse(int argc, char** argv, Console& console) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::Success& request) {
            std::ostringstream text;
            app_.exit(request, text, text);
            console.result(text.str());
            return nullptr;
        } catch (const CLI::ParseError& error) {
            throw usage_error(error.what());
        }
        if (chosen_ == nullptr) {
            throw usage_error("a command is needed");
        }
        return chosen_;
    }

private:
    [[nodiscard]] Error usage_error(const std::string& problem) const {
        if (const auto commands = app_.get_subcommands(); !commands.empty()) {
            return {ErrorKind::BadInput, problem,
                    fmt::format("see 'graft {} --help'", commands.front()->get_name())};
        }
        if (const auto words = app_.remaining();
            !words.empty() && !words.front().starts_with('-')) {
            return {ErrorKind::BadInput, fmt::format("unknown command '{}'", words.front()),
                    suggest(words.front(), command_names_)};
        }
        return {ErrorKind::BadInput, problem, "see 'graft --help'"};
    }

    CLI::App& command(const char* name, const char* summary, CommandFunction function) {
        CLI::App& command = *app_.add_subcommand(name, summary);
        command.callback([this, function] { chosen_ = function; });
        command.add_flag("--json", arguments_->json, "Print the result as one JSON document");
        command_names_.emplace_back(name);
        return command;
    }

    static void repeatable(CLI::App& command, const char* flags, const char* value,
                           std::vector<std::string>& target, const char* help) {
        command.add_option(flags, target, help)->allow_extra_args(false)->option_text(value);
    }

    void add_recipe(CLI::App& command, const char* spelling = "RECIPE") {
        command
            .add_option(spelling, arguments_->recipe,
                        "A shipped recipe, or a file ending in .yaml or .yml")
            ->required();
        repeatable(command, "--set", "NAME=VALUE", arguments_->assignments,
                   "Give a value to one of the recipe's parameters (repeatable)");
        command.add_option("--lock", arguments_->lock, "Take all that can move from this lock")
            ->option_text("FILE");
        add_platform(command);
    }

    void add_platform(CLI::App& command,
                      const char* help =
                          "The image to take from a multi-platform one (default: this machine's)") {
        command.add_option("--platform", arguments_->platform, help)->option_text("OS/ARCH");
    }

    void add_image(CLI::App& command) {
        command.add_option("IMAGE", arguments_->image, "NAME, local:NAME or oci:DIR[:TAG]")
            ->required();
        command.add_flag("--pull", arguments_->pull,
                         "Use the registry's image even if the store has that name");
    }

    void add_results(CLI::App& command) {
        command
            .add_option("--results", arguments_->results,
                        "Where result.json and the logs go (default: graft-results)")
            ->option_text("DIR");
    }

    void add_sharing(CLI::App& command) {
        command.add_flag("--no-share-index", arguments_->no_share_index,
                         "Neither read nor write layer indexes in registries");
    }

    void add_recipe_commands() {
        CLI::App& publish =
            command("publish", "Resolve, build, check, push and tag", publish_command);
        add_recipe(publish);
        repeatable(publish, "-t,--tag", "TAG", arguments_->names,
                   "A fixed tag, in place of all the recipe's tags (repeatable)");
        publish.add_flag("--force", arguments_->force,
                         "Move fixed tags, and move floating ones to an older commit");
        publish.add_flag("--rebuild", arguments_->rebuild,
                         "Build and check even if nothing is new");
        add_results(publish);
        add_sharing(publish);

        CLI::App& build =
            command("build", "Make the image in the local store, with no checks", build_command);
        add_recipe(build);
        repeatable(build, "-t,--tag", "NAME", arguments_->names,
                   "A name for the image (repeatable; default: the recipe's name)");
        build.add_flag("--push", arguments_->push, "Also send it to the registry of each name");
        build
            .add_option("-o,--output", arguments_->destination,
                        "Also export it, as to oci:DIR[:TAG]")
            ->option_text("DEST");
        add_sharing(build);

        CLI::App& check = command("check", "Run a recipe's checks inside an image", check_command);
        add_image(check);
        add_recipe(check, "--recipe");
        add_results(check);

        CLI::App& resolve =
            command("resolve", "Pin every input and show what would be built", resolve_command);
        add_recipe(resolve);
        resolve.add_option("-o,--output", arguments_->lock_output, "Write the lock to this file")
            ->option_text("FILE");

        command("recipes", "List the shipped recipes, or print one", recipes_command)
            .add_option("NAME", arguments_->recipe, "The one to print");
    }

    void add_image_commands() {
        CLI::App& copy = command("copy", "Copy an image, keeping its digest", copy_command);
        copy.add_option("SOURCE", arguments_->image,
                        "NAME (in a registry), local:NAME or oci:DIR[:TAG]")
            ->required();
        copy.add_option("DEST", arguments_->destination, "The same forms")->required();
        add_platform(copy, "Copy just this image of a multi-platform one");
        add_sharing(copy);

        CLI::App& inspect =
            command("inspect", "Show an image's digest, config and layers", inspect_command);
        add_image(inspect);
        add_platform(inspect);

        CLI::App& verify = command(
            "verify", "Build an image again from what it carries, and compare", verify_command);
        verify
            .add_option("IMAGE", arguments_->image,
                        "NAME (in a registry), local:NAME or oci:DIR[:TAG]")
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

    void add_prune_command() {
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
        prune.add_flag("-y,--yes", arguments_->yes, "Carry out the plan, and do not just show it");
        prune
            .add_option("--hub-api", arguments_->hub_api,
                        "Docker Hub's own API (default for docker.io: https://hub.docker.com)")
            ->option_text("URL");
    }

    Arguments* arguments_;
    CLI::App app_{
        "Adds wheels and source trees to a huge image as new layers, checks it, and tags it.",
        "graft"};
    std::vector<std::string_view> command_names_;
    CommandFunction chosen_ = nullptr;
};

}  // namespace

CommandFunction parse_command_line(int argc, char** argv, Arguments& arguments, Console& console) {
    return CommandLine(arguments).parse(argc, argv, console);
}

}  // namespace graft
