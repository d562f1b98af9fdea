#pragma once

#include "recipe/recipe.hpp"

// The base and the steps in the form that an image carries, without secrets or this host's paths.
namespace graft {

/// Stands for a file, repository or image that was on the building host.
inline constexpr std::string_view kLocalSource = "(local)";

/// A step's `from`, or `kLocalSource` for a path.
std::string portable_source(const std::string& from);

/// A base's name without its digest. A layout or a local name means nothing on another host.
std::optional<std::string> public_name(const std::optional<Location>& base);

/// Writes a whole recipe as JSON, with nothing left to look up. `base` and a `git` step's ref and
/// path are written as given. A Dockerfile's steps are written too, but cannot be read again.
std::string portable_recipe(const std::string& base, const std::vector<Step>& steps);

}  // namespace graft
