#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/console.hpp"

namespace graft {

enum class ExitStatus : std::uint8_t {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    ChecksFailed = 3,
    CouldNotRun = 125,  ///< From the commands that pass on any other status.
    Interrupted = 130,
};

/// The command line as it was typed. Each command has some of these.
struct Arguments {
    std::string recipe;
    std::vector<std::string> assignments;
    std::string lock;
    std::string lock_output;
    std::string image;
    std::string container;
    std::string destination;
    std::vector<std::string> names;
    std::string platform;
    std::string results = "graft-results";
    std::string registry;
    std::string username;
    std::string password;
    std::vector<std::string> patterns;
    std::string keep;
    std::string older_than;
    bool by_created = false;
    std::string hub_api;
    std::string max_size;
    std::vector<std::string> filters;
    std::string seconds;
    std::string tail;
    std::string message;
    std::vector<std::string> only;
    std::vector<std::string> cells;
    std::vector<std::string> where;
    std::string group_by;
    std::vector<std::string> files;
    std::string dockerfile;
    std::string target;
    std::vector<std::string> build_arguments;
    std::string network;
    std::vector<std::string> secrets;
    std::string history;
    std::string baseline;
    std::vector<std::string> outputs;
    std::string regressions;
    std::string gpu;
    std::string commit;
    std::string date;
    std::vector<std::string> tolerances;
    std::string catalog;
    std::string against;
    std::size_t top = 3;
    /// Zero for the command's default.
    std::size_t repeats = 0;
    std::string parameter;
    std::string good;
    std::string bad;
    std::string repository;
    bool record = false;
    bool no_diff = false;
    bool profile = false;
    bool no_cache = false;
    /// All that follows a command that reads its flags as Docker does.
    std::vector<std::string> words;
    bool passes_status_on = false;
    bool all = false;
    bool quiet = false;
    bool follow = false;
    bool archive = false;
    bool no_pause = false;
    bool no_trunc = false;
    bool dry_run = false;
    bool yes = false;
    bool rebuild = false;
    bool stage = false;
    bool store = false;
    bool here = false;
    bool retry_known_bad = false;
    bool password_from_stdin = false;
    bool json = false;
    bool push = false;
    bool pull = false;
    bool force = false;
    bool no_share_index = false;
    bool no_attest = false;
};

using CommandFunction = ExitStatus (*)(const Arguments&, Console&);

ExitStatus resolve_command(const Arguments& arguments, Console& console);
ExitStatus build_command(const Arguments& arguments, Console& console);
ExitStatus check_command(const Arguments& arguments, Console& console);
ExitStatus publish_command(const Arguments& arguments, Console& console);
ExitStatus matrix_command(const Arguments& arguments, Console& console);
ExitStatus promote_command(const Arguments& arguments, Console& console);
ExitStatus report_command(const Arguments& arguments, Console& console);
ExitStatus diff_command(const Arguments& arguments, Console& console);
ExitStatus rerun_command(const Arguments& arguments, Console& console);
ExitStatus bisect_command(const Arguments& arguments, Console& console);
ExitStatus verify_command(const Arguments& arguments, Console& console);
ExitStatus recipes_command(const Arguments& arguments, Console& console);
ExitStatus prune_command(const Arguments& arguments, Console& console);
ExitStatus copy_command(const Arguments& arguments, Console& console);
ExitStatus inspect_command(const Arguments& arguments, Console& console);
ExitStatus images_command(const Arguments& arguments, Console& console);
ExitStatus rmi_command(const Arguments& arguments, Console& console);
ExitStatus login_command(const Arguments& arguments, Console& console);

ExitStatus run_container_command(const Arguments& arguments, Console& console);
ExitStatus exec_command(const Arguments& arguments, Console& console);
ExitStatus repro_command(const Arguments& arguments, Console& console);
ExitStatus supervise_command(const Arguments& arguments, Console& console);
ExitStatus start_command(const Arguments& arguments, Console& console);
ExitStatus ps_command(const Arguments& arguments, Console& console);
ExitStatus stop_command(const Arguments& arguments, Console& console);
ExitStatus rm_command(const Arguments& arguments, Console& console);
ExitStatus logs_command(const Arguments& arguments, Console& console);
ExitStatus cp_command(const Arguments& arguments, Console& console);
ExitStatus commit_command(const Arguments& arguments, Console& console);
ExitStatus gc_command(const Arguments& arguments, Console& console);
ExitStatus doctor_command(const Arguments& arguments, Console& console);

}  // namespace graft
