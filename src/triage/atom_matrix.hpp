#pragma once

#include "recipe/checks/catalogue.hpp"
#include "support/os/file.hpp"
#include "support/progress.hpp"

namespace graft {

/// The jobs of ATOM's rerun stage, one for each server, for the `top` worst regressions that the
/// catalogue has a model for.
nlohmann::json atom_rerun_matrix(const fs::path& regressions, const Catalogue& catalogue,
                                 std::size_t top, Reporter& reporter);

}  // namespace graft
