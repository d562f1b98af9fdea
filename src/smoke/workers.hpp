#pragma once

#include <functional>
#include <vector>

#include "smoke/report.hpp"

namespace graft::smoke {

/// Calls `work(index, findings)` in `count` processes at once. A worker has passed if that returns.
/// A GPU fault aborts the process that meets it, and a hung GPU never lets it return.
std::vector<Findings> run_workers(std::size_t count, double timeout,
                                  const std::function<void(std::size_t, Findings&)>& work);

}  // namespace graft::smoke
