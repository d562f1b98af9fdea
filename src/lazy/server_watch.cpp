#include "lazy/server_watch.hpp"

#include <condition_variable>
#include <csignal>

#include "support/http/retry.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

using namespace std::chrono_literals;

ServerWatch::ServerWatch(const ServerFiles& files)
    : status_(files.status()), process_(HostProcess::find(status_.process())) {
    if (process_) {
        watchdog_ = std::jthread([this, patience = std::max(stall_timeout(), 5s)](
                                     const std::stop_token& stop) { watch(patience, stop); });
    }
}

std::unique_ptr<ServerWatch> ServerWatch::find(const fs::path& directory) {
    const ServerFiles files{.directory = directory};
    return path_exists(files.status()) ? std::make_unique<ServerWatch>(files) : nullptr;
}

std::optional<std::string> ServerWatch::fault() const {
    if (status_.fault_count() > 0) {
        return "the image's files could not be read: " + status_.last_fault();
    }
    if ((!process_ || process_->is_exiting()) && !status_.is_unmounted()) {
        return "the server of the image's files has died, or had stopped answering";
    }
    return std::nullopt;
}

void ServerWatch::stop_server() const {
    const Uninterruptible shield;
    if (process_) {
        process_->signal(SIGTERM);
        if (!process_->ends_within(5s)) {
            process_->signal(SIGKILL);
        }
    }
}

/// Ticks are counted, and not the clock's time, which also passes while a whole machine is paused.
void ServerWatch::watch(std::chrono::seconds patience, const std::stop_token& stop) const {
    constexpr auto kTick = 200ms;
    constexpr auto kPatienceAfterInterrupt = 2s;
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    std::uint64_t heartbeat = 0;
    std::chrono::milliseconds silence{};
    std::chrono::nanoseconds waited_before_interrupt{};
    while (!never.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); }) &&
           !status_.is_unmounted()) {
        silence = std::exchange(heartbeat, status_.heartbeat()) == status_.heartbeat()
                      ? silence + kTick
                      : 0ms;
        const bool is_interrupted = is_cancelled();
        waited_before_interrupt = is_interrupted ? waited_before_interrupt : status_.waited();
        if (process_ && (silence > (is_interrupted ? kPatienceAfterInterrupt : patience) ||
                         status_.waited() - waited_before_interrupt > kPatienceAfterInterrupt)) {
            process_->signal(SIGKILL);
            return;
        }
    }
}

}  // namespace graft
