#pragma once

#include "cli/command_line.hpp"

namespace graft {

enum class ExitStatus : std::uint8_t {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    ChecksFailed = 3,
    CouldNotRun = 125,  ///< From the commands that pass on any other status.
    Interrupted = 130,
};

/// Declares the command's flags, parses them and does its job. Each is in `commands/NAME.cpp`.
using CommandFunction = ExitStatus(CommandLine&, Console&);

CommandFunction bisect_command;
CommandFunction build_command;
CommandFunction check_command;
CommandFunction commit_command;
CommandFunction copy_command;
CommandFunction cp_command;
CommandFunction diff_command;
CommandFunction doctor_command;
CommandFunction exec_command;
CommandFunction gc_command;
CommandFunction images_command;
CommandFunction index_command;
CommandFunction inspect_command;
CommandFunction login_command;
CommandFunction logs_command;
CommandFunction matrix_command;
CommandFunction promote_command;
CommandFunction prune_command;
CommandFunction ps_command;
CommandFunction publish_command;
CommandFunction recipes_command;
CommandFunction report_command;
CommandFunction repro_command;
CommandFunction rerun_command;
CommandFunction resolve_command;
CommandFunction rm_command;
CommandFunction rmi_command;
CommandFunction run_command;
CommandFunction serve_layers_command;
CommandFunction start_command;
CommandFunction stop_command;
CommandFunction supervise_command;
CommandFunction verify_command;

struct Subcommand {
    std::string_view name;
    /// Empty for a command that the help does not list.
    std::string_view summary;
    CommandFunction* run = nullptr;
    /// In Docker's dialects, the exit status is that of the container's command.
    Dialect dialect = Dialect::Graft;
};

/// Throws for a name that is no command's, and suggests one.
const Subcommand& command_named(std::string_view name);
std::string program_help();

}  // namespace graft
