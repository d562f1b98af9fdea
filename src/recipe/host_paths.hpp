#pragma once

#include <string>

#include "support/text/value.hpp"

// A relative path starts at the file that it is written in. These functions respell those of an
// extended recipe, so that all of a recipe's paths start at its own directory. They throw where a
// parameter leaves in doubt which directory is meant.
namespace graft {

/// `text` came from `source`. It may also be a URL, or a path in an input's tree.
std::string host_path(const Value& source, const std::string& text);
/// Reads a value that must not be empty.
std::string host_path(const Value& value);
Strings host_paths(const Value& list);
/// Like `host_path`, but leaves git's `HOST:PATH` as it is.
std::string git_source(const Value& value);
/// Reads the name of an image, which is a path after `oci:` or `docker-archive:`.
std::string image_source(const Value& value);

}  // namespace graft
