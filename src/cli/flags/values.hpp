#pragma once

#include "cli/command_line.hpp"
#include "registry/location.hpp"
#include "support/time.hpp"

// Turns the text of arguments and variables into typed values.
namespace graft {

/// An age with its unit, as in "14d".
std::chrono::seconds parse_age(const std::string& text);
std::size_t parse_count(const std::string& text, std::size_t least, std::size_t most);
CommandLine::Parser count_into(std::size_t& target, std::size_t least, std::size_t most);
/// Splits at the first "=". `form` is for the error, as in "NAME=VALUE".
std::pair<std::string, std::string> parse_assignment(const std::string& text,
                                                     std::string_view form);

/// A label without "=" has an empty value.
std::pair<std::string, std::string> parse_label(const std::string& text);

/// A repository in a registry, with no tag.
RepositoryName parse_repository(const std::string& text);

/// A name in the store, with or without `local:`.
Reference parse_local_name(const std::string& text);
/// Throws if the name of an image that is yet to be made has a digest.
void require_no_digest(const Selector& selector, const std::string& name);

/// Whether the name is that of a stage or a result, going by its form alone.
bool names_a_json_file(const std::string& name);
/// Whether the name is a YAML file's or a plain word, which stands for a shipped recipe.
bool names_a_recipe(const std::string& name);
bool names_a_yaml_file(const std::string& name);

std::optional<UnixTime> source_date_epoch();

}  // namespace graft
