#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "support/cancel.hpp"

namespace graft {

std::size_t cpu_count() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return static_cast<std::size_t>(CPU_COUNT(&allowed));
    }
    return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work) {
    CancelScope scope;
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr first_failure;

    const auto worker = [&] {
        scope.adopt_this_thread();
        try {
            for (std::size_t item = next++; item < count; item = next++) {
                throw_if_cancelled();
                work(item);
            }
        } catch (...) {
            if (!failed.exchange(true)) {
                first_failure = std::current_exception();
                scope.cancel();
            }
        }
    };
    std::vector<std::jthread> workers(std::min(count, threads));
    for (auto& thread : workers) {
        thread = std::jthread(worker);
    }
    workers.clear();
    if (first_failure) {
        std::rethrow_exception(first_failure);
    }
}

void run_together(const std::function<void()>& first, const std::function<void()>& second) {
    parallel_for(2, 2, [&](std::size_t job) { (job == 0 ? first : second)(); });
}

}  // namespace graft
