#include "support/threads/tasks.hpp"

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

}  // namespace graft
