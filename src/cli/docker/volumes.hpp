#pragma once

#include <nlohmann/json_fwd.hpp>

#include "registry/descriptor.hpp"

// The named volumes of the user's store, with the labels that Docker gives them.
namespace graft {

/// Marks a volume that `volume create` made without a name.
inline constexpr const char* kAnonymousLabel = "com.docker.volume.anonymous";

/// A volume that exists keeps its files and its labels.
void create_volume(const std::string& name, const Annotations& labels);
Annotations labels_of_volume(const std::string& name);
/// As `docker volume inspect` gives it. Throws if there is no such volume.
nlohmann::json describe_volume(const std::string& name);

}  // namespace graft
