#pragma once

#include <functional>

#include "smoke/report.hpp"

namespace graft::smoke {

/// Calls `work(index, findings)` in a process for each entry that has not failed yet, all at once.
/// A worker has passed if that returns. A GPU fault aborts the process that meets it, and a hung
/// GPU never lets it return.
void run_workers(std::span<Findings> all, double timeout,
                 const std::function<void(std::size_t, Findings&)>& work);

}  // namespace graft::smoke
