#include "support/threads/tasks.hpp"

#include <sched.h>

#include <algorithm>

namespace graft {

void TaskGroup::add(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(task));
    if (running_ < limit_) {
        threads_.emplace_back([this] { work(); });
        ++running_;
    }
}

void TaskGroup::wait() {
    std::unique_lock lock(mutex_);
    while (!idle_.wait_for(lock, kWaitSlice, [&] { return running_ == 0; })) {
        throw_if_cancelled();
    }
    lock.unlock();
    throw_if_failed();
}

void TaskGroup::throw_if_failed() {
    const std::scoped_lock lock(mutex_);
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void TaskGroup::work() {
    scope_.adopt_this_thread();
    std::unique_lock lock(mutex_);
    while (!queue_.empty() && !failure_) {
        const std::function<void()> task = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        try {
            throw_if_cancelled();
            task();
            lock.lock();
        } catch (...) {
            lock.lock();
            if (!failure_) {
                failure_ = std::current_exception();
            }
            scope_.cancel();
        }
    }
    --running_;
    idle_.notify_all();
}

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
