#pragma once

#include <nlohmann/json_fwd.hpp>

namespace graft {

/// The recipe format in JSON Schema's draft 7, which editors know best. Each key's `$comment` has
/// its type in words.
nlohmann::json recipe_schema();

}  // namespace graft
