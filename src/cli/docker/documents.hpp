#pragma once

#include <nlohmann/json_fwd.hpp>

#include "containers/container.hpp"

// Images and containers under Docker's field names. A field that graft cannot fill truly is left
// out, so that a template which asks for it fails.
namespace graft {

/// Spell an entry as NAME:TAG and as NAME@DIGEST.
std::string dockers_tag(const CatalogEntry& entry);
std::string dockers_digest(const CatalogEntry& entry);

/// As `docker image inspect` gives it. `names` are those of the image's entries that are names.
nlohmann::json image_document(const Image& image, const std::vector<CatalogEntry>& names);
/// As a line of `docker images` has it. `is_whole` is `--no-trunc`, here and below.
nlohmann::json image_row(const Image& image, const CatalogEntry& entry, bool is_whole);

nlohmann::json container_document(const Container& container);
nlohmann::json container_row(const Container& container, bool is_whole);

/// The ports that the container publishes now, in Docker's order.
std::vector<PublishedPort> open_ports_of(const Container& container);

std::string_view network_mode_of(const ContainerRecord& record);
/// Gives "created", "running" or "exited".
std::string state_of(const Container& container);

}  // namespace graft
