#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "support/threads/cancel.hpp"

namespace graft {

/// Threads that wait for tasks for as long as a server lives. Each task deals with its own errors.
/// Destroying the queue cancels the running tasks and drops the others.
class WorkQueue : NonMovable {
public:
    explicit WorkQueue(std::size_t threads);
    ~WorkQueue() { scope_.cancel(); }

    void add(std::function<void()> task);
    /// Puts the task before all that are waiting.
    void add_urgent(std::function<void()> task);
    [[nodiscard]] bool is_idle() const;

private:
    void work(const std::stop_token& stop);

    mutable std::mutex mutex_;
    std::condition_variable_any added_;
    std::deque<std::function<void()>> tasks_;
    std::size_t running_ = 0;
    CancelScope scope_;
    std::vector<std::jthread> threads_;  // last, so that they are joined first
};

}  // namespace graft
