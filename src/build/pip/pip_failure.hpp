#pragma once

#include <set>

#include "build/pip/index_logins.hpp"
#include "resolve/pinned_recipe.hpp"

// pip has one exit status for every failure, so its words are all there is to go by.
namespace graft {

/// Where pip finds the lines that it is given.
inline constexpr std::string_view kPipDirectory = "/dev/graft-pip";
inline constexpr std::string_view kPipRequirements = "requirements.txt";
inline constexpr std::string_view kPipConstraints = "constraints.txt";

/// pip passes over an index that it cannot read, and takes a project of the same name from another.
/// This throws if its log shows that.
void require_indexes_read(std::string_view log, const IndexLogins& logins);

/// Words pip's failure in terms of the recipe. `lines` are all that it was given, in order.
Error pip_failure(std::string output, const std::vector<RequirementLine>& lines);

/// Picks the warnings that are about the choice, and not about pip's own set-up.
std::set<std::string> warnings_of_pip(std::string_view output);

}  // namespace graft
