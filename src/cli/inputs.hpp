#pragma once

#include "cli/commands.hpp"
#include "publish/publish.hpp"
#include "resolve/resolve.hpp"

// Turns arguments and environment variables into the program's own types.
namespace graft {

/// A recipe with the flags that go with it. No server has been asked anything yet.
struct RecipeRequest {
    RecipeFile file;
    ResolveOptions options;
    /// See `RecipeFile::outline`.
    Recipe outline;
};

/// By its form alone: a YAML file, or a plain word.
bool names_a_recipe(const std::string& name);
/// `fallback` is the text of the recipe to use if none is named.
RecipeRequest recipe_from(const Arguments& arguments, std::string_view fallback = {});
/// A stage or a result.
bool names_a_json_file(const std::string& name);
/// Throws if flags that go with a recipe are given too.
Candidate stage_from(const std::string& file, const Arguments& arguments);

/// The suite that is about this image: its own inputs count, and not today's.
Suite suite_for(RecipeRequest request, const std::optional<BuildRecord>& record,
                Workspace& workspace);

/// It is not yet known to match anything.
CheckOptions check_options_from(const Arguments& arguments);

/// `text` is not empty.
std::chrono::seconds age_from(const std::string& text);
std::optional<Platform> platform_from(const Arguments& arguments);

JobOptions job_options_from(const Arguments& arguments);

/// For the commands where a name that was made locally wins over the registry's, unless --pull.
Location image_from(const Arguments& arguments, Workspace& workspace);

/// A name in the store, with or without `local:`.
Reference local_name_from(const std::string& text);

/// For the name of an image that is yet to be made.
void require_no_digest(const Selector& selector, const std::string& name);

/// `source` is the recipe or stage that the suite is from.
void require_checks(const Suite& suite, const std::string& source);
/// For commands whose recipe is optional.
void refuse_stray_recipe_flags(const Arguments& arguments);

}  // namespace graft
