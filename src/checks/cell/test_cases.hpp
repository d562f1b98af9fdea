#pragma once

#include "checks/cell/cell_files.hpp"
#include "checks/results.hpp"

namespace graft {

/// Adds the cases of a check's JUnit files to its result, excusing those that its `known_bad`
/// entries name. Returns what is wrong with them.
Strings take_test_cases(const Check& check, const CellFiles& files, CheckResult& result);

/// Whether the test ran and failed, and `take_test_cases` has excused it.
bool failed_as_known(const TestCase& test);

}  // namespace graft
