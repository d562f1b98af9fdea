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

/// Declares the command's flags, parses them and does its job. They are in `commands/`, and
/// those that graft has for Docker's sake in `docker/commands/`.
using CommandFunction = ExitStatus(CommandLine&, Console&);

CommandFunction audit_command;
CommandFunction bisect_command;
CommandFunction build_command;
CommandFunction builder_prune_command;
CommandFunction check_command;
CommandFunction commit_command;
CommandFunction container_inspect_command;
CommandFunction container_prune_command;
CommandFunction copy_command;
CommandFunction cp_command;
CommandFunction df_command;
CommandFunction diff_command;
CommandFunction doctor_command;
CommandFunction exec_command;
CommandFunction gc_command;
CommandFunction image_inspect_command;
CommandFunction image_prune_command;
CommandFunction images_command;
CommandFunction index_command;
CommandFunction info_command;
CommandFunction init_command;
CommandFunction inspect_command;
CommandFunction kill_command;
CommandFunction load_command;
CommandFunction login_command;
CommandFunction logout_command;
CommandFunction logs_command;
CommandFunction matrix_command;
CommandFunction port_command;
CommandFunction promote_command;
CommandFunction prune_command;
CommandFunction ps_command;
CommandFunction publish_command;
CommandFunction pull_command;
CommandFunction push_command;
CommandFunction recipes_command;
CommandFunction report_command;
CommandFunction repro_command;
CommandFunction rerun_command;
CommandFunction resolve_command;
CommandFunction rm_command;
CommandFunction rmi_command;
CommandFunction rollback_command;
CommandFunction run_command;
CommandFunction save_command;
CommandFunction schema_command;
CommandFunction serve_layers_command;
CommandFunction start_command;
CommandFunction stop_command;
CommandFunction supervise_command;
CommandFunction system_df_command;
CommandFunction system_prune_command;
CommandFunction tag_command;
CommandFunction tags_command;
CommandFunction triage_command;
CommandFunction verify_command;
CommandFunction version_command;
CommandFunction volume_create_command;
CommandFunction volume_inspect_command;
CommandFunction volume_ls_command;
CommandFunction volume_prune_command;
CommandFunction volume_rm_command;
CommandFunction wait_command;

struct Subcommand {
    std::string_view name;
    /// Empty for a command that the help does not list.
    std::string_view summary;
    CommandFunction* run = nullptr;
    /// In Docker's dialects, the exit status is that of the container's command.
    Dialect dialect = Dialect::Graft;
};

struct Invocation {
    /// With a group, as in "image ls", the name has two words.
    std::string name;
    const Subcommand* command = nullptr;
    Manner manner = Manner::Own;
    std::span<const std::string> words;
};

/// Finds the command that the words start with. Throws for a name that is no command's. For a group
/// without one of its commands, this prints the group's help.
Invocation find_command(std::span<const std::string> words, Console& console);
std::string program_help();

}  // namespace graft
