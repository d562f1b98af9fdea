#pragma once

#include "checks/cell/run_cell.hpp"

namespace graft {

/// Audits what the image's build added or broke. A failure to read the image is a result too.
CheckResult run_audit(const Check& check, const AuditSettings& settings,
                      const CellContext& context);

}  // namespace graft
