#pragma once

#include "checks/selection.hpp"

namespace graft {

/// The chosen cells as a matrix for GitHub Actions: a job for each cell and architecture or, with a
/// field to group by, for each of its values. Throws if there are more than Actions can run.
nlohmann::json job_matrix(const Suite& suite, const Selection& selection,
                          const std::string& group_by);

}  // namespace graft
