#pragma once

#include "cli/commands.hpp"
#include "publish/publish.hpp"

// Turns arguments and environment variables into the program's own types.
namespace graft {

Recipe recipe_from(const Arguments& arguments);
std::optional<Platform> platform_from(const Arguments& arguments);
ResolveOptions resolve_options_from(const Arguments& arguments);
JobOptions job_options_from(const Arguments& arguments);

/// For the commands where a name that was made locally wins over the registry's, unless --pull.
Location image_from(const Arguments& arguments, Workspace& workspace);

/// A name in the store, with or without `local:`.
Reference local_name_from(const std::string& text);

}  // namespace graft
