#include "cli/commands.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/help/hints.hpp"
#include "cli/help/overview.hpp"
#include "containers/launch.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

// NOLINTBEGIN(modernize-use-designated-initializers): one command a line
// clang-format off
constexpr std::array kCommands = std::to_array<Subcommand>({
    {"init", "Write a first recipe, graft.yaml, for the project in this directory", init_command},
    {"publish", "Build a recipe, run its checks, then push and tag the image", publish_command},
    {"build", "Build a recipe or a Dockerfile into the local store", build_command},
    {"resolve", "Pin every input and show what would be built", resolve_command},
    {"recipes", "List the shipped recipes, or print one", recipes_command},
    {"schema", "Print the JSON Schema of recipes, for an editor", schema_command},
    {"check", "Run a recipe's checks, or the GPU smoke benchmark, in an image", check_command},
    {"audit", "Say, with no GPU, whether an image's ROCm software can work", audit_command},
    {"matrix", "Print the checks' cells as a GitHub Actions matrix", matrix_command},
    {"promote", "Tag a staged digest, if the results from all runners pass", promote_command},
    {"report", "Say what failed and what got worse", report_command},
    {"diff", "Say what changed between two images", diff_command},
    {"triage", "Rerun, bisect and explain what went wrong in a night", triage_command},
    {"rerun", "Run failed and regressed cells again, and say whether it is real", rerun_command},
    {"bisect", "Find the first bad commit between two", bisect_command},
    {"repro", "Open a shell in what CI ran", repro_command, Dialect::DockerWithDashes},
    {"run", "Run a command in a new container, as 'docker run' does", run_command, Dialect::Docker},
    {"exec", "Run a command in a running container", exec_command, Dialect::Docker},
    {"ps", "List containers", ps_command},
    {"stop", "Stop containers", stop_command},
    {"rm", "Remove containers", rm_command},
    {"start", "Start stopped containers again, detached", start_command},
    {"logs", "Print a container's output", logs_command},
    {"commit", "Make an image of a container's changes", commit_command},
    {"cp", "Copy files into or out of a container", cp_command},
    {"copy", "Copy an image, keeping its digest", copy_command},
    {"index", "Read an image once and share its indexes, so that it starts lazily", index_command},
    {"inspect", "Show an image's digest, config and layers", inspect_command},
    {"verify", "Build an image again from what it carries, and compare", verify_command},
    {"tags", "List a repository's images", tags_command},
    {"rollback", "Move a floating tag back to the last good image, and keep it there", rollback_command},
    {"prune", "Remove old tags from a registry", prune_command},
    {"images", "List the images in the local store", images_command},
    {"rmi", "Remove images from the local store", rmi_command},
    {"login", "Check a registry login and save it where Docker does", login_command},
    {"df", "Show what takes room in the local store, and what holds it", df_command},
    {"gc", "Free space in the local store", gc_command},
    {"doctor", "Say what this machine can do, and how to fix what it cannot", doctor_command},
    {kServeCommand, "", serve_layers_command},
    {kSuperviseCommand, "", supervise_command, Dialect::Docker},
});

constexpr std::array kDockersCommands = std::to_array<Subcommand>({
    {"pull", "Fetch a whole image into the local store", pull_command},
    {"push", "Send a local image to its registry", push_command},
    {"tag", "Give a local image another name", tag_command},
    {"save", "Write local images to a tar", save_command},
    {"load", "Take the images of a tar into the local store", load_command},
    {"kill", "Send a signal to containers", kill_command},
    {"wait", "Wait for containers to end, and print their statuses", wait_command},
    {"port", "List a container's published ports", port_command},
    {"logout", "Remove a registry login", logout_command},
    {"info", "Describe this machine and the local store", info_command},
    {"version", "Print the version, in Docker's form", version_command},
});

/// These are reached only through their groups, by both words.
constexpr std::array kGroupedCommands = std::to_array<Subcommand>({
    {"image inspect", "Describe local images", image_inspect_command},
    {"image prune", "Remove images that have no tag, or that no container uses", image_prune_command},
    {"container inspect", "Describe containers", container_inspect_command},
    {"container prune", "Remove all containers that have ended", container_prune_command},
    {"volume create", "Make a named volume", volume_create_command},
    {"volume ls", "List named volumes", volume_ls_command},
    {"volume inspect", "Describe named volumes", volume_inspect_command},
    {"volume rm", "Remove named volumes", volume_rm_command},
    {"volume prune", "Remove the volumes that no container uses", volume_prune_command},
    {"system df", "Show what takes room in the local store", system_df_command},
    {"system prune", "Remove ended containers, unused images and caches", system_prune_command},
    {"builder prune", "Remove the cache of builds", builder_prune_command},
});

struct CommandGroup {
    std::string_view name;
    std::string_view summary;
    /// Each member is NAME, or NAME=COMMAND if it is not the command of that name.
    std::string_view members;
};

constexpr std::array kGroups = std::to_array<CommandGroup>({
    {"image", "Docker's commands for images", "build inspect ls=images list=images load prune pull push rm=rmi remove=rmi save tag"},
    {"container", "Docker's commands for containers", "commit cp exec inspect kill logs ls=ps list=ps ps port prune rm remove=rm run start stop wait"},
    {"volume", "Docker's commands for named volumes", "create inspect ls list=ls prune rm remove=rm"},
    {"system", "Docker's commands for the whole store", "df info prune"},
    {"builder", "Docker's commands for builds", "build prune"},
    {"buildx", "Docker's commands for builds, under their newer name", "build prune version"},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

const Subcommand* find_in(std::span<const Subcommand> commands, std::string_view name) {
    const auto found = std::ranges::find(commands, name, &Subcommand::name);
    return found == commands.end() ? nullptr : &*found;
}

const Subcommand* find_ungrouped(std::string_view name) {
    const Subcommand* own = find_in(kCommands, name);
    return own != nullptr ? own : find_in(kDockersCommands, name);
}

std::map<std::string_view, const Subcommand*> members_of(const CommandGroup& group) {
    std::map<std::string_view, const Subcommand*> members;
    for (const std::string_view member : split(group.members, ' ')) {
        const auto [name, other, is_alias] = cut(member, "=");
        const std::string_view meant = is_alias ? other : name;
        const Subcommand* grouped =
            find_in(kGroupedCommands,
                    fmt::format("{} {}", group.name == "buildx" ? "builder" : group.name, meant));
        members[name] = grouped != nullptr ? grouped : find_ungrouped(meant);
    }
    return members;
}

Invocation find_in_group(const CommandGroup& group, std::span<const std::string> words,
                         Console& console) {
    const auto members = members_of(group);
    if (words.empty() || is_one_of(words.front(), {"-h", "--help"})) {
        const auto describe = [](const auto& each) {
            return ListedCommand{.name = each.first, .summary = each.second->summary};
        };
        console.result(group_help({.name = group.name, .summary = group.summary},
                                  transformed(members, describe)));
        throw HelpShown();
    }
    const std::string name = fmt::format("{} {}", group.name, words.front());
    if (!members.contains(words.front())) {
        throw Error::bad_input("unknown command '{}'", name)
            .with_hint(hint_for_command(
                group.name, words.front(),
                transformed(members, [](const auto& each) { return each.first; })));
    }
    return {.name = name,
            .command = members.at(words.front()),
            .manner = Manner::Dockers,
            .words = words.subspan(1)};
}

/// Gives the name and the summary of each command and group that the help lists.
std::vector<ListedCommand> listed_commands() {
    const auto describe = [](const auto& each) {
        return ListedCommand{.name = each.name, .summary = each.summary};
    };
    auto listed = concatenated(
        concatenated(transformed(kCommands, describe), transformed(kDockersCommands, describe)),
        transformed(kGroups, describe));
    std::erase_if(listed, [](const auto& each) { return each.summary.empty(); });
    return listed;
}

}  // namespace

Invocation find_command(std::span<const std::string> words, Console& console) {
    const std::string& name = words.front();
    if (const Subcommand* command = find_ungrouped(name)) {
        return {.name = name,
                .command = command,
                .manner = find_in(kCommands, name) != nullptr ? Manner::Own : Manner::Dockers,
                .words = words.subspan(1)};
    }
    if (const auto* group = std::ranges::find(kGroups, name, &CommandGroup::name);
        group != kGroups.end()) {
        return find_in_group(*group, words.subspan(1), console);
    }
    throw Error::bad_input("unknown command '{}'", name)
        .with_hint(hint_for_command(
            "", name, transformed<std::string_view>(listed_commands(), &ListedCommand::name)));
}

std::string program_help() {
    return program_help(listed_commands());
}

}  // namespace graft
