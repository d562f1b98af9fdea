#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "support/threads/cancel.hpp"

namespace graft {

/// The number of CPUs this process may run on.
std::size_t cpu_count();

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads. The first failure cancels the
/// other calls, and is rethrown once they have ended.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work);

/// Runs two jobs at once, failing as `parallel_for` does.
void run_together(const std::function<void()>& first, const std::function<void()>& second);

template <typename Future>
void wait_cancellably(const Future& future) {
    while (future.wait_for(kWaitSlice) != std::future_status::ready) {
        throw_if_cancelled();
    }
}

/// Runs tasks in the background, in order, as they become known. The first failure cancels
/// the others, and so does the group's destruction.
class TaskGroup : NonMovable {
public:
    explicit TaskGroup(std::size_t threads) : limit_(threads) {}
    ~TaskGroup() { scope_.cancel(); }

    /// Any thread may add tasks.
    void add(std::function<void()> task);
    /// Returns once all tasks have ended, or throws the first failure.
    void wait();
    void throw_if_failed();

private:
    void work();

    std::size_t limit_;
    std::mutex mutex_;
    std::condition_variable idle_;
    std::deque<std::function<void()>> queue_;
    std::size_t running_ = 0;
    std::exception_ptr failure_;
    CancelScope scope_;
    std::vector<std::jthread> threads_;  // last, so that they are joined first
};

/// A value that one thread gives, and others wait for. If that thread fails, cancel them.
template <typename Value>
class Awaited {
public:
    void set(Value value) { promise_.set_value(std::move(value)); }

    [[nodiscard]] const Value& get() const {
        wait_cancellably(future_);
        return future_.get();
    }

private:
    std::promise<Value> promise_;
    std::shared_future<Value> future_ = promise_.get_future().share();
};

}  // namespace graft
