#pragma once

#include <nlohmann/json_fwd.hpp>

#include "checks/results.hpp"
#include "cli/commands.hpp"
#include "support/digest.hpp"

// Results that several commands print alike.
namespace graft {

/// Prints `NAME@sha256:...`, or that and `details` as JSON.
ExitStatus print_image(const std::string& name, const Digest& digest, nlohmann::json details,
                       const Arguments& arguments, Console& console);

/// Of the containers that a command dealt with, as Docker prints them.
void print_names(const std::vector<std::string>& names, const Arguments& arguments,
                 Console& console);

/// Says why the checks did not pass.
ExitStatus report_failed_checks(const std::vector<std::string>& problems,
                                std::string_view consequence, std::string_view hint,
                                Console& console);

/// Where to read on about the checks that failed.
std::string logs_hint(const Results& results, const Arguments& arguments);

}  // namespace graft
