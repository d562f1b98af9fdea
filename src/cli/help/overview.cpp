#include "cli/help/overview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/help/examples.hpp"
#include "cli/help/layout.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct HelpTopic {
    /// The completions find the commands under each title that ends in "commands".
    std::string_view title;
    std::string_view commands;
};

constexpr std::array kHelpTopics = std::to_array<HelpTopic>({
    {.title = "Recipe commands", .commands = "init build publish resolve recipes schema"},
    {.title = "Checking commands", .commands = "check audit matrix promote verify"},
    {.title = "Debugging commands", .commands = "report triage rerun bisect diff repro"},
    {.title = "Container commands",
     .commands = "run exec ps logs start stop kill wait rm cp commit port"},
    {.title = "Registry commands",
     .commands = "login logout pull push copy inspect tags index rollback prune"},
    {.title = "Local store commands", .commands = "images tag rmi save load df gc"},
    {.title = "Docker's groups of commands",
     .commands = "image container volume system builder buildx"},
});

constexpr std::string_view kOpening =
    R"(Adds wheels and source trees to a huge image as layers, checks it, and tags it.

Usage: graft [OPTIONS] COMMAND

Start here:
  graft init            Write graft.yaml, a recipe for the project you are in
  graft build --check   Build its image on this machine, and run its checks
  graft publish         Build and check it, then push and tag it if it passes
  graft help COMMAND    Show a command's flags and examples
)";

constexpr std::string_view kClosing = R"(
Options:
  -h,--help  Print this help
  --version  Print the version and the commit
  --json     Print the result as one JSON document

Exit status: 0 done, 1 failed, 2 bad usage or input, 3 the checks did not pass
or something got worse, 130 interrupted.
)";

std::string command_entries(const std::vector<ListedCommand>& commands) {
    std::string text;
    for (const auto& [name, summary] : commands) {
        text += help_entry(name, summary, kCommandColumn);
    }
    return text;
}

}  // namespace

std::string program_help(std::vector<ListedCommand> commands) {
    std::string text(kOpening);
    for (const HelpTopic& topic : kHelpTopics) {
        std::vector<ListedCommand> members;
        for (const std::string_view name : split(topic.commands, ' ')) {
            if (const auto found = std::ranges::find(commands, name, &ListedCommand::name);
                found != commands.end()) {
                members.push_back(*found);
                commands.erase(found);
            }
        }
        text += help_section(topic.title, command_entries(members));
    }
    return text + help_section("Other commands", command_entries(commands)) + std::string(kClosing);
}

std::string group_help(const ListedCommand& group, const std::vector<ListedCommand>& members) {
    return fmt::format("{}\n\nUsage: graft {} COMMAND\n{}{}", group.summary, group.name,
                       help_section("Commands", command_entries(members)),
                       describe_examples(group.name));
}

}  // namespace graft
