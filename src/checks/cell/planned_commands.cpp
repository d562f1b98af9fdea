#include "checks/cell/planned_commands.hpp"

#include <algorithm>

#include "checks/shell/shell_call.hpp"
#include "checks/shell/shell_script.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Role = PlannedCommand::Role;

Strings without_wrappers(Strings words) {
    const auto is_wrapper = [](const std::string& word) {
        return is_one_of(program_name(word),
                         {"exec", "env", "time", "timeout", "nice", "stdbuf", "command"});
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

std::string_view tool_of(const Strings& words) {
    const std::string_view name = program_name(words.front());
    const auto flag = std::ranges::find(words, "-m");
    return name.starts_with("python") && words.end() - flag > 1 ? *(flag + 1) : name;
}

Role role_of(const PlannedCommand& command) {
    const std::string& tool = command.tool;
    if (tool == "find" && contains(join(command.words, " "), " -exec")) {
        return Role::Unknown;
    }
    if (command.is_pytest() || is_one_of(tool, {"xmlrunner", "exit", "false"})) {
        return Role::Harness;
    }
    const bool prepares = is_one_of(
        tool,
        {"{",        "if",     "case",     ":",        ".",     "[",          "apt-get", "awk",
         "basename", "cat",    "cd",       "chmod",    "cp",    "cut",        "date",    "dirname",
         "echo",     "export", "find",     "git",      "grep",  "head",       "id",      "ln",
         "ls",       "mkdir",  "mktemp",   "mv",       "nproc", "nvidia-smi", "pip",     "pip3",
         "printf",   "pwd",    "readlink", "realpath", "rm",    "rocm-smi",   "sed",     "set",
         "sleep",    "sort",   "source",   "tail",     "tar",   "tee",        "test",    "touch",
         "tr",       "true",   "ulimit",   "umask",    "uname", "unset",      "wc",      "which"});
    return prepares ? Role::Preparation : Role::Unknown;
}

class CommandLister {
public:
    explicit CommandLister(CheckRunner& runner)
        : root_(runner.root()), directory_(runner.workdir()) {}

    std::vector<PlannedCommand> list(const Strings& command) && {
        add({.words = command});
        return std::move(commands_);
    }

private:
    static constexpr int kMostScripts = 32;

    void add(const ShellCommand& command) {
        const Strings words = without_wrappers(command.words);
        if (words.empty() || join(command.words, " ").starts_with("command -v ")) {
            return;
        }
        PlannedCommand planned{
            .words = words, .tool = std::string(tool_of(words)), .reads_pipe = command.reads_pipe};
        planned.role = role_of(planned);
        if (const auto call = ShellCall::find_in(words); call && call->shell == 0) {
            const std::string& operand = words[call->operand];
            if (add_script(call->is_text ? operand : start_of(operand))) {
                return;
            }
        } else if (planned.role == Role::Unknown && contains(words.front(), '/') &&
                   !program_name(words.front()).starts_with("python")) {
            const std::string start = start_of(words.front());
            if (has_shell_shebang(start) && add_script(start)) {
                return;
            }
            // A compiled program is taken for a GoogleTest one.
            planned.role = start.starts_with("\177ELF") ? Role::Harness : Role::Unknown;
        }
        if (is_one_of(planned.tool, {".", "source"}) && words.size() > 1) {
            add_sourced(words[1]);
        }
        if (planned.tool == "cd" && words.size() == 2) {
            directory_ = directory_.navigate(words.back());
        }
        commands_.push_back(std::move(planned));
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

    /// A sourced file is usually a venv's `activate`, whose many commands run no test.
    void add_sourced(const std::string& path) {
        const auto first = std::ssize(commands_);
        add_script(start_of(path));
        const auto runs_no_test = [](const PlannedCommand& each) {
            return (each.role != Role::Harness &&
                    !program_name(each.words.front()).starts_with("python")) ||
                   is_one_of(each.tool, {"exit", "false"});
        };
        commands_.erase(std::remove_if(commands_.begin() + first, commands_.end(), runs_no_test),
                        commands_.end());
    }

    static bool has_shell_shebang(std::string_view text) {
        return consume_prefix(text, "#!") &&
               std::ranges::any_of(split(cut(text, "\n").before, ' '), is_shell);
    }

    /// Reads a file's first mebibyte, or nothing if the file cannot be read.
    [[nodiscard]] std::string start_of(const std::string& path) const {
        try {
            const auto file = root_.open_regular(directory_.navigate(path).str());
            return file ? file->read_at(0, kMiB) : "";
        } catch (const Error&) {
            return "";
        }
    }

    RootedDirectory root_;
    ImagePath directory_;
    int scripts_ = 0;
    std::vector<PlannedCommand> commands_;
};

}  // namespace

bool PlannedCommand::is_pytest() const {
    return is_one_of(tool, {"pytest", "py.test", "pytest-3"});
}

std::vector<PlannedCommand> plan_commands(const CheckCommand& command, CheckRunner& runner) {
    return CommandLister(runner).list(command.arguments);
}

}  // namespace graft
