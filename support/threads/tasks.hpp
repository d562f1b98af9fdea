#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "support/threads/cancel.hpp"

// Tasks are added as they become known. If all are known at the start, use `parallel_for`.
namespace graft {

/// How often a waiting thread checks for cancellation.
inline constexpr std::chrono::milliseconds kWaitSlice{50};

template <typename Future>
void wait_cancellably(const Future& future) {
    while (future.wait_for(kWaitSlice) != std::future_status::ready) {
        throw_if_cancelled();
    }
}

/// Runs tasks in the background, in the order in which they are added. The first failure cancels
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
