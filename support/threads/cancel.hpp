#pragma once

#include <atomic>
#include <chrono>

#include "support/handle.hpp"

namespace graft {

/// Makes SIGINT, SIGTERM and SIGHUP cancel all work. A second signal ends the process at once.
void cancel_on_signals();

[[nodiscard]] bool is_cancelled() noexcept;
/// Throws `Interrupted` if this thread's work is no longer wanted. Every loop that moves
/// bytes or waits calls it.
void throw_if_cancelled();

void cancellable_sleep(std::chrono::milliseconds duration);

/// Lets a thread stop the workers that it started. Cancelling that thread cancels the scope too.
class CancelScope : NonMovable {
public:
    CancelScope();

    /// Puts the calling thread, which must end before this object does, under this scope.
    void adopt_this_thread() const;
    void cancel() { cancelled_ = true; }
    [[nodiscard]] bool cancelled() const;

private:
    const CancelScope* parent_;
    std::atomic<bool> cancelled_ = false;
};

/// Shields this thread from interrupts during its lifetime, so that a clean-up can finish.
class Uninterruptible : NonMovable {
public:
    Uninterruptible();
    ~Uninterruptible();

private:
    bool was_shielded_;
};

}  // namespace graft
