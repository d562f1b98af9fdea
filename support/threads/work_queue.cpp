#include "support/threads/work_queue.hpp"

#include "support/error.hpp"

namespace graft {

WorkQueue::WorkQueue(std::size_t threads) {
    while (threads_.size() < threads) {
        threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
}

void WorkQueue::add(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    added_.notify_one();
}

void WorkQueue::add_urgent(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_front(std::move(task));
    added_.notify_one();
}

bool WorkQueue::is_idle() const {
    const std::scoped_lock lock(mutex_);
    return running_ == 0 && tasks_.empty();
}

void WorkQueue::work(const std::stop_token& stop) {
    scope_.adopt_this_thread();
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !is_cancelled()) {
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        ++running_;
        lock.unlock();
        try {
            task();
        } catch (const Interrupted&) {
            return;
        }
        lock.lock();
        --running_;
    }
}

}  // namespace graft
