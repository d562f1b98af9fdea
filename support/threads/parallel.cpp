#include "support/threads/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "support/threads/cancel.hpp"
#include "support/threads/tasks.hpp"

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
    std::atomic<std::size_t> next = 0;
    TaskGroup workers(threads);
    for (std::size_t worker = 0; worker < std::min(count, threads); ++worker) {
        workers.add([&] {
            for (std::size_t item = next++; item < count; item = next++) {
                throw_if_cancelled();
                work(item);
            }
        });
    }
    workers.wait();
}

void run_together(const std::function<void()>& first, const std::function<void()>& second) {
    parallel_for(2, 2, [&](std::size_t job) { (job == 0 ? first : second)(); });
}

}  // namespace graft
