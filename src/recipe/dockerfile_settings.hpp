#pragma once

#include <nlohmann/json_fwd.hpp>

#include "recipe/step.hpp"

// What only a Dockerfile can say of a step, as `portable_step` writes it. Locks and caches hold the
// digest of that text, so a setting is left out while it has its default.
namespace graft {

nlohmann::json add_step_settings(const AddStep& step);
void add_mount_settings(const RunStep& step, nlohmann::json& settings);

}  // namespace graft
