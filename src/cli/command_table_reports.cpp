// The flags of the commands for the morning after a nightly.

#include "cli/command_table.hpp"

namespace graft {

void CommandTable::add_earlier_nights(CLI::App& command) {
    auto* history =
        command
            .add_option("--history", arguments_->history, "Compare with the nights in this file")
            ->option_text("FILE");
    command
        .add_option("--baseline", arguments_->baseline,
                    "Compare with the results in this directory")
        ->option_text("DIR")
        ->excludes(history);
    command.add_option("--gpu", arguments_->gpu, "The GPU type of inputs that name none")
        ->option_text("NAME");
    add_tolerance(command);
}

void CommandTable::add_tolerance(CLI::App& command) {
    repeatable(command, "--tolerance", "GLOB=5%", arguments_->tolerances,
               "How much such measurements may change (repeatable)");
}

void CommandTable::add_repeats(CLI::App& command, const char* help) {
    command.add_option("--repeat", arguments_->repeats, help)
        ->option_text("N")
        ->check(CLI::Range(1, 1000));
}

void CommandTable::add_report_commands() {
    CLI::App& report = command("report", "Say what failed and what got worse", report_command);
    report
        .add_option("RESULT", arguments_->files,
                    "graft's results, JUnit XML or ATOM's benchmark JSON, or a directory of them")
        ->required();
    add_earlier_nights(report);
    add_selection(report);
    report.add_flag("--record", arguments_->record, "Add this night to the history")
        ->needs("--history");
    repeatable(report, "--accept", "GLOB", arguments_->patterns,
               "Make these changes the new baseline, and record the night (repeatable)");
    report
        .add_option("--older-than", arguments_->older_than,
                    "Drop nights of this age from the history (default: 180d)")
        ->option_text("AGE")
        ->needs("--history");
    report.add_option("--commit", arguments_->commit, "The commit that was tested")
        ->option_text("ID");
    report.add_option("--date", arguments_->date, "The night's date, in place of the inputs'")
        ->option_text("YYYY-MM-DD");
    repeatable(report, "-o,--output", "FILE", arguments_->outputs,
               "Also write it as FILE.md or FILE.html (repeatable)");
    report
        .add_option("--regressions", arguments_->regressions,
                    "Also write ATOM's regression_report.json")
        ->option_text("FILE");
    report.add_flag("--no-diff", arguments_->no_diff,
                    "Do not compare a regressed image with the last good one");

    CLI::App& diff = command("diff", "Say what changed between two images", diff_command);
    diff.add_option("FROM", arguments_->image, "The earlier image")->required();
    diff.add_option("TO", arguments_->destination, "The later one")->required();
    diff.add_flag("--pull", arguments_->pull,
                  "Use the registry's images even if the store has those names");
    diff.add_flag("-a,--all", arguments_->all, "List every file, and not just the largest changes");
    add_platform(diff);
}

void CommandTable::add_rerun_commands() {
    CLI::App& rerun = command(
        "rerun", "Run failed and regressed cells again, and say whether it is real", rerun_command);
    rerun
        .add_option("RESULT", arguments_->image,
                    "A result.json, or with --catalog a regression report")
        ->required();
    add_recipe(rerun, "--recipe");
    add_earlier_nights(rerun);
    rerun
        .add_option("--against", arguments_->against,
                    "The good image, in place of the history's last")
        ->option_text("IMAGE");
    rerun.add_flag("--pull", arguments_->pull,
                   "For --against, use the registry's image even if the store has that name");
    add_repeats(rerun, "How often to run each cell in each image (default: 3)");
    rerun.add_flag("--profile", arguments_->profile, "Also run each cell once with its 'profile'");
    add_selection(rerun);
    add_results(rerun);
    rerun
        .add_option("--catalog", arguments_->catalog,
                    "Only print the jobs of ATOM's rerun stage, from this models.json")
        ->option_text("FILE")
        ->excludes("--recipe", "--history", "--baseline", "--against", "--repeat", "--profile",
                   "--only", "--cell", "--where", "--tolerance");
    rerun.add_option("--top", arguments_->top, "For how many regressions (default: 3)")
        ->option_text("N")
        ->check(CLI::Range(1, 100'000))
        ->needs("--catalog");

    CLI::App& bisect = command("bisect", "Find the first bad commit between two", bisect_command);
    add_recipe(bisect);
    arguments_->parameter = "commit";
    bisect
        .add_option("--param", arguments_->parameter,
                    "The recipe's parameter that takes a commit (default: commit)")
        ->option_text("NAME");
    bisect.add_option("--good", arguments_->good, "A commit without the fault (required)")
        ->option_text("COMMIT")
        ->required();
    bisect.add_option("--bad", arguments_->bad, "A later commit with it (required)")
        ->option_text("COMMIT")
        ->required();
    bisect
        .add_option("--repo", arguments_->repository,
                    "Their git repository, if the recipe does not tell")
        ->option_text("URL");
    add_selection(bisect);
    add_tolerance(bisect);
    add_repeats(bisect, "How often to check each commit (default: 1)");
    add_results(bisect);
    add_command_flags(bisect);
}

}  // namespace graft
