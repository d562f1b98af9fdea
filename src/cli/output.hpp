#pragma once

#include "cli/actions/step_results.hpp"
#include "cli/commands.hpp"
#include "report/output/sections.hpp"

// Results that several commands print alike.
namespace graft {

/// Prints `NAME@sha256:...`, or with --json that and `details`.
ExitStatus print_image(const std::string& name, const Digest& digest, nlohmann::json details,
                       Console& console);

/// Reports to the step, and prints the image. Only --json prints an image that has problems.
ExitStatus report_image(const ImageOutcome& outcome, nlohmann::json details, Console& console);

/// Prints the names of the containers that a command dealt with, as Docker does.
void print_names(const Strings& names, Console& console);

/// Says why the checks did not pass, if there are any problems.
ExitStatus report_problems(const Strings& problems, std::string_view consequence,
                           std::string_view hint, Console& console);

/// Gives a sentence for each check that failed and that gates.
Strings problems_in(const Results& results);

/// Names the logs of the checks that failed.
std::string logs_hint(const Results& results, const fs::path& directory);

/// Shows at most 20 rows of the section, unless `is_whole`.
std::string as_terminal_text(const Section& section, bool is_whole);

std::string as_terminal_text(const Facts& facts);

/// Writes a file that a flag names, and makes its directory.
void write_page(const fs::path& name, std::string_view text);

nlohmann::json entry_as_json(const CatalogEntry& entry);

}  // namespace graft
