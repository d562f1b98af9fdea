#include "checks/cell/early_end.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/cell/test_cases.hpp"
#include "checks/shell/shell_call.hpp"
#include "checks/shell/shell_script.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

using Words = std::vector<std::string>;

/// What a simple command can mean for the tests of its check.
enum class Role : std::uint8_t {
    Preparation,  ///< It runs no test, and its failure would have kept the harness from starting.
    Harness,      ///< Its status 1 means that tests failed, and nothing else.
    Unknown,
};

struct PlannedCommand {
    Words words;
    Role role = Role::Unknown;
    bool reads_pipe = false;
};

Words without_wrappers(Words words) {
    const auto is_wrapper = [](const std::string& word) {
        return is_one_of(program_name(word), {"exec", "env", "time", "timeout", "nice", "stdbuf"});
    };
    const auto is_its_argument = [](const std::string& word) {
        return word.starts_with('-') || contains(word, '=') || (!word.empty() && is_digit(word[0]));
    };
    while (!words.empty() && is_wrapper(words.front())) {
        words.erase(words.begin(),
                    std::find_if_not(words.begin() + 1, words.end(), is_its_argument));
    }
    return words;
}

/// The program's name, or the module's for `python -m MODULE`.
std::string_view tool_of(const Words& words) {
    const std::string_view name = program_name(words.front());
    const auto flag = std::ranges::find(words, "-m");
    return name.starts_with("python") && words.end() - flag > 1 ? *(flag + 1) : name;
}

Role role_of(std::string_view tool) {
    if (is_one_of(tool, {"pytest", "py.test", "pytest-3", "xmlrunner", "exit", "false"})) {
        return Role::Harness;
    }
    const bool prepares = is_one_of(
        tool,
        {"{",        "if",     "case",   ":",        ".",        "[",     "apt-get",    "awk",
         "basename", "cat",    "cd",     "chmod",    "command",  "cp",    "cut",        "date",
         "dirname",  "echo",   "export", "find",     "git",      "grep",  "head",       "id",
         "ln",       "ls",     "mkdir",  "mktemp",   "mv",       "nproc", "nvidia-smi", "pip",
         "pip3",     "printf", "pwd",    "readlink", "realpath", "rm",    "rocm-smi",   "sed",
         "set",      "sleep",  "sort",   "source",   "tail",     "tar",   "tee",        "test",
         "touch",    "tr",     "true",   "ulimit",   "umask",    "uname", "unset",      "wc",
         "which"});
    return prepares ? Role::Preparation : Role::Unknown;
}

/// Lists the simple commands behind one command, looking into the shell scripts that it runs.
class CommandLister {
public:
    explicit CommandLister(Site& site) : root_(site.root()), directory_(site.workdir()) {}

    std::vector<PlannedCommand> list(const Words& command) && {
        add({.words = command});
        return std::move(commands_);
    }

private:
    static constexpr int kMostScripts = 32;

    void add(const ShellCommand& command) {
        const Words words = without_wrappers(command.words);
        if (words.empty()) {
            return;
        }
        const std::string_view tool = tool_of(words);
        Role role = role_of(tool);
        if (const auto call = ShellCall::find_in(words); call && call->shell == 0) {
            const std::string& operand = words[call->operand];
            if (add_script(call->is_text ? operand : start_of(operand))) {
                return;
            }
        } else if (role == Role::Unknown && contains(words.front(), '/') &&
                   !program_name(words.front()).starts_with("python")) {
            const std::string start = start_of(words.front());
            if (has_shell_shebang(start) && add_script(start)) {
                return;
            }
            role = start.starts_with("\177ELF") ? Role::Harness : role;  // as GoogleTest makes
        }
        if (tool == "cd" && words.size() == 2) {
            directory_ = directory_.navigate(words.back());
        }
        commands_.push_back({.words = words, .role = role, .reads_pipe = command.reads_pipe});
    }

    bool add_script(std::string_view text) {
        if (text.empty() || text.size() >= kMiB || ++scripts_ > kMostScripts) {
            return false;
        }
        const ImagePath outer = directory_;
        for (const ShellCommand& command : ShellScript::parse(text).commands) {
            add(command);
        }
        directory_ = outer;
        return true;
    }

    static bool has_shell_shebang(std::string_view text) {
        return consume_prefix(text, "#!") &&
               std::ranges::any_of(split(cut(text, "\n").before, ' '), is_shell);
    }

    /// The first mebibyte of a file, or nothing if it cannot be read.
    [[nodiscard]] std::string start_of(const std::string& path) const {
        std::string start;
        const auto read = [&] {
            if (const auto file = root_.open_regular(directory_.navigate(path).str())) {
                start = file->read_at(0, kMiB);
            }
        };
        best_effort(read, [](const Error& /*then the command stays unknown*/) {});
        return start;
    }

    RootedDirectory root_;
    ImagePath directory_;
    int scripts_ = 0;
    std::vector<PlannedCommand> commands_;
};

std::optional<std::string> fail_fast_flag(const PlannedCommand& command) {
    const auto flag = std::ranges::find_if(command.words, [&](const std::string& word) {
        return is_one_of(word, {"--failfast", "--stop-on-failure", "--gtest_fail_fast",
                                "--gtest_fail_fast=1", "--gtest_fail_fast=true"}) ||
               (word == "-f" && tool_of(command.words) == "xmlrunner");
    });
    return flag == command.words.end() ? std::nullopt : std::optional(*flag);
}

/// The command that status 1 may have come from, or may have kept from running, besides one
/// harness.
std::optional<std::string> other_command(std::vector<PlannedCommand> commands) {
    while (commands.size() > 1 && commands.back().reads_pipe &&
           is_one_of(tool_of(commands.back().words), {"tee", "tail", "cat"})) {
        commands.pop_back();
    }
    if (!commands.empty() && commands.back().role == Role::Harness) {
        commands.pop_back();
        std::erase_if(commands,
                      [](const PlannedCommand& each) { return each.role == Role::Preparation; });
    }
    return commands.empty() ? std::nullopt : std::optional(join(commands.back().words, " "));
}

}  // namespace

void EarlyEnd::see_output(std::string_view line) {
    // With colours, escape codes stand between the parts of pytest's last line.
    static const Pattern kSummary(R"(\d+ failed.* in \d+\.\d+s|\d+ errors?.* in \d+\.\d+s)");
    if (contains(line, "! ") && contains(line, " !")) {
        const bool has_stopped = contains(line, "stopping after ");
        pytest_stopped_ = pytest_stopped_ || has_stopped;
        pytest_aborted_ =
            pytest_aborted_ ||
            (!has_stopped && (contains(line, "Exit: ") || contains(line, "Interrupted: ") ||
                              contains(line, "KeyboardInterrupt")));
    }
    pytest_summed_up_ = pytest_summed_up_ || (contains(line, " in ") && kSummary.last_match(line));
}

bool EarlyEnd::was_aborted(const CheckResult& result) const {
    return pytest_aborted_ && std::ranges::count(result.tests, "pytest", &TestCase::suite) > 0;
}

std::optional<std::string> EarlyEnd::doubt(const CheckCommand& command, const CheckResult& result,
                                           Site& site) const {
    constexpr std::string_view kSkipIt = "or skip the tests that $GRAFT_KNOWN_BAD lists";
    const auto stopped_by = [&](std::string_view flag) {
        return fmt::format("a known-bad test stopped the tests after it; drop {}, {}", flag,
                           kSkipIt);
    };
    if (pytest_stopped_) {
        return stopped_by("pytest's -x or --maxfail");
    }
    const std::vector<PlannedCommand> commands = CommandLister(site).list(command.arguments);
    for (const PlannedCommand& each : commands) {
        if (const auto flag = fail_fast_flag(each)) {
            return stopped_by(*flag);
        }
    }
    if (std::ranges::any_of(result.tests, &TestCase::was_cut_off)) {
        return stopped_by("GoogleTest's fail-fast setting");
    }
    if (const auto other = result.exit_code == 1 ? other_command(commands) : std::nullopt) {
        return fmt::format(
            "a known-bad test excuses status 1 only where one test harness is all that runs, and "
            "not beside '{}'; end each harness's line with '|| [ $? -eq 1 ]', {}",
            other->substr(0, 80), kSkipIt);
    }
    for (auto test = result.tests.begin(); test != result.tests.end() && !pytest_summed_up_;
         ++test) {
        const bool is_last_of_run =
            test + 1 == result.tests.end() || (test + 1)->started != test->started;
        if (is_last_of_run && test->suite == "pytest" && failed_as_known(*test)) {
            return fmt::format(
                "pytest's last test was known-bad, and -x may have stopped it there; let pytest's "
                "output through, {}",
                kSkipIt);
        }
    }
    return std::nullopt;
}

}  // namespace graft
