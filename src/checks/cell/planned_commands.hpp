#pragma once

#include "checks/runner/check_runner.hpp"

namespace graft {

/// A simple command that a check runs, by itself or from a shell script.
struct PlannedCommand {
    enum class Role : std::uint8_t {
        Preparation,  ///< The command runs no test, and its failure would stop the harness.
        Harness,      ///< The command's status 1 means that tests failed, and nothing else.
        Unknown,
    };

    /// The words start after wrappers such as `env` and `timeout`.
    Strings words;
    /// The program's name, or the module's for `python -m MODULE`.
    std::string tool;
    Role role = Role::Unknown;
    bool reads_pipe = false;

    [[nodiscard]] bool is_pytest() const;
};

/// Lists the simple commands behind one command, looking into the shell scripts that it runs.
std::vector<PlannedCommand> plan_commands(const CheckCommand& command, CheckRunner& runner);

}  // namespace graft
