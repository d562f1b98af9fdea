#include "checks/shell/pipes.hpp"

#include <map>

#include "checks/shell/shell_call.hpp"
#include "checks/shell/shell_script.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// `pipefail` alone would fail `yes | head`. Each writer therefore runs in a subshell whose trap
/// turns 141, the status for SIGPIPE, into 0.
///
/// `pipefail` would also make `if crash | grep FAILED; then exit 1; fi` pass. In such a pipeline a
/// writer fails with 251, and if that is the status of the whole, the shell is ended with it.
///
/// The prologue has no line end, so the shell's messages keep their line numbers.
constexpr std::string_view kPipesPrologue =
    "set -o pipefail; trap 'exit 251' USR2; "
    "graft_writer() { set -- $? \"$@\"; [ $1 -ne 0 ] && [ $1 -ne 141 ] || exit 0; exit ${2:-$1}; }; "
    "graft_tested() { set -- $?; [ $1 -eq 251 ] || return $1; kill -USR2 $$; exit 251; }; ";

/// The inner subshell takes SIGPIPE for a builtin. A leading space keeps `$(` from becoming `$((`.
std::string strict_text(std::string_view text, const std::vector<Pipeline>& pipelines) {
    std::multimap<std::size_t, std::string_view> insertions;
    for (const auto& [whole, writers, is_tested] : pipelines) {
        if (is_tested) {
            insertions.emplace(whole.begin, " { ");
            insertions.emplace(whole.end, "; graft_tested; } ");
        }
        for (const auto& [begin, end] : writers) {
            insertions.emplace(begin, is_tested ? " ( trap 'graft_writer 251' EXIT; ( "
                                                : " ( trap graft_writer EXIT; ( ");
            insertions.emplace(end, " ) ) ");
        }
    }
    std::string strict(kPipesPrologue);
    std::size_t copied = 0;
    for (const auto& [position, insertion] : insertions) {
        strict.append(text.substr(copied, position - copied)).append(insertion);
        copied = position;
    }
    return strict.append(text.substr(copied));
}

/// Text for another shell may be expanded first, so it cannot be rewritten.
void refuse_pipes_of_inner_shells(const std::vector<ShellCommand>& commands) {
    for (const auto& [words, reads_pipe] : commands) {
        const auto call = ShellCall::find_in(words);
        const std::string whole = join(words, " ");
        const std::string inner = call && call->is_text ? words[call->operand] : "";
        if (!contains(whole, "pipefail") &&
            !ShellScript::parse(words.front() == "eval" ? whole : inner).pipelines.empty()) {
            throw Error::bad_input("a failure inside a pipe would go unseen in '{}'",
                                   whole.substr(0, 80))
                .with_hint(
                    "take the pipe out of the inner shell, or start that text with 'set -o pipefail;'");
        }
    }
}

bool has_pipefail(Strings shell, const EnvList& env, CheckRunner& runner) {
    shell.insert(shell.end(), {"-c", "set -o pipefail"});
    CallbackSink nowhere([](std::string_view /*bytes*/) {});
    try {
        return runner.run({.arguments = shell, .env = env}, nowhere, nowhere).status == 0;
    } catch (const Error&) {
        return false;  // there is no such shell
    }
}

}  // namespace

CheckCommand with_strict_pipes(CheckCommand command, CheckRunner& runner) {
    Strings& arguments = command.arguments;
    const auto call = ShellCall::find_in(arguments);
    if (!call || !call->is_text) {
        return command;
    }
    std::string& text = arguments[call->operand];
    const ShellScript script = ShellScript::parse(text);
    refuse_pipes_of_inner_shells(script.commands);
    if (script.pipelines.empty()) {
        return command;
    }
    text = strict_text(text, script.pipelines);
    const auto shell = arguments.begin() + static_cast<std::ptrdiff_t>(call->shell);
    if (has_pipefail({*shell}, command.env, runner)) {
        return command;
    }
    // With these options bash treats `echo`, `$(...)` and braces as dash does.
    const Strings bash{"bash", "-O", "xpg_echo", "-O", "inherit_errexit", "+B"};
    if (!has_pipefail(bash, command.env, runner)) {
        throw Error::bad_input(
            "a failure inside a pipe would go unseen, since {} has no "
            "pipefail and the image has no bash",
            *shell)
            .with_hint("write to a file instead, as in 'COMMAND > log; cat log', or add bash");
    }
    arguments.insert(arguments.erase(shell), bash.begin(), bash.end());
    return command;
}

}  // namespace graft
