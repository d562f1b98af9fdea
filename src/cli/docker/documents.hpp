#pragma once

#include <nlohmann/json_fwd.hpp>

#include "containers/container.hpp"

// Images and containers under Docker's field names. A field that graft cannot fill truly is left
// out, so that a template which asks for it fails.
namespace graft {

/// As `docker image inspect` gives it. `names` are the store's entries of the image.
nlohmann::json image_document(const Image& image, const std::vector<CatalogEntry>& names);
/// As a line of `docker images` has it. `is_whole` is `--no-trunc`, here and below.
nlohmann::json image_row(const Image& image, const CatalogEntry& entry, bool is_whole);

nlohmann::json container_document(const Container& container);
nlohmann::json container_row(const Container& container, bool is_whole);

/// Gives "created", "running" or "exited".
std::string state_of(const Container& container);

}  // namespace graft
