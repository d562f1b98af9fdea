#include "cli/commands.hpp"

#include <fmt/core.h>

#include <array>

#include "containers/launch.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

// NOLINTBEGIN(modernize-use-designated-initializers): one command a line
// clang-format off
constexpr std::array kCommands = std::to_array<Subcommand>({
    {"publish", "Resolve, build, check, push and tag", publish_command},
    {"build", "Make the image in the local store, with no checks", build_command},
    {"resolve", "Pin every input and show what would be built", resolve_command},
    {"recipes", "List the shipped recipes, or print one", recipes_command},
    {"check", "Run a recipe's checks inside an image, or else the GPU smoke benchmark", check_command},
    {"matrix", "Print the checks' cells as a GitHub Actions matrix", matrix_command},
    {"promote", "Tag a staged digest, if the results from all runners pass", promote_command},
    {"report", "Say what failed and what got worse", report_command},
    {"diff", "Say what changed between two images", diff_command},
    {"rerun", "Run failed and regressed cells again, and say whether it is real", rerun_command},
    {"bisect", "Find the first bad commit between two", bisect_command},
    {"repro", "Open a shell in what CI ran", repro_command, Dialect::DockerWithDashes},
    {"run", "Run a command in a new container, as 'docker run' does", run_command, Dialect::Docker},
    {"exec", "Run a command in a running container", exec_command, Dialect::Docker},
    {"ps", "List containers", ps_command},
    {"stop", "Stop containers", stop_command},
    {"rm", "Remove containers", rm_command},
    {"start", "Start a stopped container again, detached", start_command},
    {"logs", "Print a container's output", logs_command},
    {"commit", "Make an image of a container's changes", commit_command},
    {"cp", "Copy files into or out of a container", cp_command},
    {"copy", "Copy an image, keeping its digest", copy_command},
    {"index", "Read an image once and share its indexes, so that it starts lazily", index_command},
    {"inspect", "Show an image's digest, config and layers", inspect_command},
    {"verify", "Build an image again from what it carries, and compare", verify_command},
    {"prune", "Remove old tags from a registry", prune_command},
    {"images", "List the images in the local store", images_command},
    {"rmi", "Remove images from the local store", rmi_command},
    {"login", "Check a registry login and save it where Docker does", login_command},
    {"gc", "Free space in the local store", gc_command},
    {"doctor", "Say what this machine can do, and how to mend what it cannot", doctor_command},
    {kServeCommand, "", serve_layers_command},
    {kSuperviseCommand, "", supervise_command, Dialect::Docker},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

}  // namespace

const Subcommand& command_named(std::string_view name) {
    std::vector<std::string_view> listed;
    for (const Subcommand& command : kCommands) {
        if (command.name == name) {
            return command;
        }
        if (!command.summary.empty()) {
            listed.push_back(command.name);
        }
    }
    throw Error::bad_input("unknown command '{}'", name)
        .with_hint(name.starts_with('-') ? "see 'graft --help'" : suggest(name, listed));
}

std::string program_help() {
    std::string commands;
    for (const Subcommand& command : kCommands) {
        if (!command.summary.empty()) {
            commands += fmt::format("  {:<28}{}\n", command.name, command.summary);
        }
    }
    return fmt::format(
        R"(Adds wheels and source trees to a huge image as new layers, checks it, and tags it.
Usage: graft [OPTIONS] [SUBCOMMAND]

Options:
  -h,--help                   Print this help
  --version                   Print the version and the commit
  --json                      Print the result as one JSON document

Subcommands:
{}
Exit status: 0 done, 1 failed, 2 bad usage or input, 3 the checks did not pass or something
got worse, 130 interrupted. 'graft COMMAND --help' lists a command's flags.
)",
        commands);
}

}  // namespace graft
