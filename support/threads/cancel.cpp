#include "support/threads/cancel.hpp"

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "support/error.hpp"

namespace graft {
namespace {

std::atomic<bool> signalled = false;
thread_local const CancelScope* current_scope = nullptr;
thread_local bool shielded = false;

void on_signal(int /*number*/) {
    signalled = true;
}

}  // namespace

void cancel_on_signals() {
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction inherited{};
        sigaction(number, nullptr, &inherited);
        if (number != SIGHUP || inherited.sa_handler != SIG_IGN) {  // nohup must keep its effect
            sigaction(number, &action, nullptr);
        }
    }
    // A closed pipe should fail its write, so that mounts and temporary files are still cleared.
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, nullptr);
}

bool is_cancelled() noexcept {
    return !shielded && (signalled || (current_scope != nullptr && current_scope->cancelled()));
}

void throw_if_cancelled() {
    if (is_cancelled()) {
        throw Interrupted();
    }
}

void cancellable_sleep(std::chrono::milliseconds duration) {
    for (; duration.count() > 0; duration -= kWaitSlice) {
        throw_if_cancelled();
        std::this_thread::sleep_for(std::min(duration, kWaitSlice));
    }
}

CancelScope::CancelScope() : parent_(current_scope) {}

void CancelScope::adopt_this_thread() const {
    current_scope = this;
}

bool CancelScope::cancelled() const {
    return cancelled_ || (parent_ != nullptr && parent_->cancelled());
}

Uninterruptible::Uninterruptible() : was_shielded_(std::exchange(shielded, true)) {}

Uninterruptible::~Uninterruptible() {
    shielded = was_shielded_;
}

}  // namespace graft
