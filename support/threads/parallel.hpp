#pragma once

#include <cstddef>
#include <functional>

namespace graft {

/// The number of CPUs this process may run on.
std::size_t cpu_count();

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads. The first failure cancels the
/// other calls, and is rethrown once they have ended.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

/// Runs two jobs at once, failing as `parallel_for` does.
void run_together(const std::function<void()>& first, const std::function<void()>& second);

}  // namespace graft
