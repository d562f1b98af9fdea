#include "cli/help/hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

struct Habit {
    /// The commands or groups after which the words are typed. "graft" stands for the top.
    std::string_view places;
    std::string_view words;
    std::string_view advice;
};

// NOLINTBEGIN(modernize-use-designated-initializers): tables
// clang-format off
constexpr std::array kCommandHabits = std::to_array<Habit>({
    {"graft container", "create", "'graft run -d' makes a container and starts it"},
    {"graft container", "restart", "run 'graft stop NAME', and then 'graft start NAME'"},
    {"graft container", "attach", "'graft logs -f NAME' follows its output, and 'graft exec -it NAME sh' opens a shell in it"},
    {"graft container", "stats top", "a container's processes show in the host's 'top'; or run 'graft exec NAME ps aux'"},
    {"graft container", "pause unpause", "graft cannot freeze a container; 'graft stop' and 'graft start' keep its files"},
    {"graft container", "rename update", "a container keeps the settings of its 'graft run'; remove it, and run it again"},
    {"graft container", "export", "'graft cp NAME:PATH DIRECTORY' copies its files, and 'graft commit' makes an image of it"},
    {"container", "diff", "run 'graft commit' on it, and compare the two images with 'graft diff'"},
    {"graft image", "history", "'graft inspect IMAGE' lists its layers, and with --json its config has the history"},
    {"graft image", "import", "'graft load' reads a saved image; for a tar of files, build a Dockerfile with FROM scratch and ADD"},
    {"graft buildx", "manifest imagetools", "'graft inspect' reads an image in a registry, and 'graft copy' copies or retags it there"},
    {"graft", "search", "'graft tags REPOSITORY' lists the images of one repository"},
    {"graft", "network", "graft has no named networks; 'graft run' takes --network bridge, host or none, and -p"},
    {"graft", "compose stack service swarm", "graft has no daemon for that; start each container with 'graft run -d'"},
    {"graft system", "events", "graft has no daemon that sends events; 'graft wait' waits for a container to end"},
    {"graft", "context -H --host -c --context", "graft has no daemon, and works on this machine alone; GRAFT_HOME chooses its store"},
    {"graft", "--config", "set DOCKER_CONFIG to that directory"},
    {"graft", "ls list", "'graft images' lists images, and 'graft ps' lists containers"},
    {"builder buildx", "create use inspect ls rm stop", "graft needs no builder, so leave this command out"},
    {"builder buildx", "bake", "run 'graft build' once for each target"},
    {"builder buildx", "du", "'graft df' shows what takes room"},
});

constexpr std::array kFlagHabits = std::to_array<Habit>({
    {"run repro", "--restart", "no daemon watches a container; let systemd or a loop start 'graft run' again"},
    {"run repro", "--runtime", "for GPUs, --gpus all is enough, with AMD and NVIDIA alike"},
    {"run repro", "-P --publish-all --expose", "name each port, as in -p 8000:8000"},
    {"run repro", "--link --network-alias --ip", "graft has no named networks; use --network host, or -p and --add-host"},
    {"run repro", "--volumes-from", "give both containers the same named volume, as in -v data:/data"},
    {"run repro", "-c --cpu-shares --cpu-quota --cpu-period", "--cpus and --cpuset-cpus limit a container's CPUs"},
    {"run repro", "--log-driver --log-opt", "leave it out; 'graft logs' prints a container's output"},
    {"exec", "--privileged", "give --privileged to the container's 'graft run'"},
    {"start", "-a --attach -i --interactive", "after the start, use 'graft logs -f NAME' or 'graft exec -it NAME sh'"},
    {"stop", "-s --signal", "'graft kill -s SIGNAL' sends a signal of your choice"},
    {"logs", "-t --timestamps --since --until", "graft keeps no times with the output; --tail N prints its last lines"},
    {"ps", "-s --size", "'graft df' shows the room that containers take"},
    {"commit", "-c --change", "commit it, and change the settings in a recipe whose base is local:NAME"},
    {"pull", "-a --all-tags", "'graft tags REPOSITORY' lists the tags; pull each one that you need"},
    {"build", "--builder", "graft needs no builder, so leave it out"},
    {"publish", "-f --file --build-arg --target", "a Dockerfile is built and pushed with 'graft build --push', or is the base of a recipe"},
    {"publish", "--push", "'publish' always pushes, to the recipe's publish.to"},
    {"prune", "-a --all -f --force --filter --volumes", "'graft prune' removes tags from a registry; 'graft gc' and 'graft system prune' free space on this machine"},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

std::string advice_on(std::span<const Habit> habits, std::string_view place,
                      std::string_view word) {
    const auto found = std::ranges::find_if(habits, [&](const Habit& habit) {
        return contains(split(habit.places, ' '), place) && contains(split(habit.words, ' '), word);
    });
    return found == habits.end() ? "" : std::string(found->advice);
}

/// Gives the question that `suggest` asks about a likely mistake, but never its list of all
/// choices, which the help shows better.
std::string nearest_or_help(std::string_view word, const std::vector<std::string_view>& known,
                            const std::string& help) {
    const std::string question = suggest(word, known);
    return question.ends_with('?') ? fmt::format("{} {}", question, help) : help;
}

}  // namespace

std::string hint_for_command(std::string_view group, std::string_view word,
                             const std::vector<std::string_view>& known) {
    std::string advice = advice_on(kCommandHabits, group.empty() ? "graft" : group, word);
    if (!advice.empty()) {
        return advice;
    }
    return group.empty() ? nearest_or_help(word, known, "'graft --help' lists the commands")
                         : suggest(word, known);
}

std::string hint_for_flag(std::string_view typed, std::string_view command,
                          std::string_view spelling, const std::vector<std::string_view>& known) {
    std::string advice = advice_on(kFlagHabits, command, spelling);
    if (!advice.empty()) {
        return advice;
    }
    consume_prefix(spelling, "--");
    return nearest_or_help(spelling, known,
                           fmt::format("'graft {} --help' lists the flags", typed));
}

}  // namespace graft
