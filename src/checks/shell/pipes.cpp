#include "checks/shell/pipes.hpp"

#include <fmt/core.h>

#include <map>

#include "checks/shell/shell_call.hpp"
#include "checks/shell/shell_script.hpp"

namespace graft {
namespace {

/// The prologue has no line end, so the shell's messages keep their line numbers.
constexpr std::string_view kPipesPrologue =
    "set -o pipefail; graft_pipe_ended() { set -- $?; [ $1 -ne 141 ] || exit 0; exit $1; }; ";

/// `pipefail` alone would fail `yes | head`. Each writer therefore runs in a subshell whose trap
/// turns 141, the status for SIGPIPE, into 0. The inner subshell takes the signal for a builtin.
/// The leading space keeps `$(` from becoming `$((`.
std::string strict_text(std::string_view text, const std::vector<TextRange>& writers) {
    std::multimap<std::size_t, std::string_view> insertions;
    for (const auto& [begin, end] : writers) {
        insertions.emplace(begin, " ( trap graft_pipe_ended EXIT; ( ");
        insertions.emplace(end, " ) ) ");
    }
    std::string strict(kPipesPrologue);
    std::size_t copied = 0;
    for (const auto& [position, insertion] : insertions) {
        strict.append(text.substr(copied, position - copied)).append(insertion);
        copied = position;
    }
    return strict.append(text.substr(copied));
}

bool has_pipefail(std::vector<std::string> shell, const EnvList& env, Site& site) {
    shell.insert(shell.end(), {"-c", "set -o pipefail"});
    CallbackSink nowhere([](std::string_view /*bytes*/) {});
    bool has_it = false;
    best_effort(
        [&] { has_it = site.run({.arguments = shell, .env = env}, nowhere, nowhere).status == 0; },
        [](const Error& /*there is no such shell*/) {});
    return has_it;
}

}  // namespace

CheckCommand with_strict_pipes(CheckCommand command, Site& site) {
    std::vector<std::string>& arguments = command.arguments;
    const auto call = ShellCall::find_in(arguments);
    if (!call || !call->is_text) {
        return command;
    }
    std::string& text = arguments[call->operand];
    const std::vector<TextRange> writers = ShellScript::parse(text).pipe_writers;
    if (writers.empty()) {
        return command;
    }
    text = strict_text(text, writers);
    const auto shell = arguments.begin() + static_cast<std::ptrdiff_t>(call->shell);
    if (has_pipefail({*shell}, command.env, site)) {
        return command;
    }
    // With these options bash treats `echo`, `$(...)` and braces as dash does.
    const std::vector<std::string> bash{"bash", "-O", "xpg_echo", "-O", "inherit_errexit", "+B"};
    if (!has_pipefail(bash, command.env, site)) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("a failure inside a pipe would go unseen, since {} has no "
                                "pipefail and the image has no bash",
                                *shell),
                    "write to a file instead, as in 'COMMAND > log; cat log', or add bash");
    }
    arguments.insert(arguments.erase(shell), bash.begin(), bash.end());
    return command;
}

}  // namespace graft
