#include "support/http/retry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/cancel.hpp"

namespace graft {

void Backoff::wait_or_throw(const Error& error) {
    using std::chrono::milliseconds;
    constexpr unsigned kAttempts = 6;
    constexpr milliseconds kFirstDelay{200};
    constexpr std::chrono::minutes kLongestDelay{5};

    if (error.kind() != ErrorKind::Transient) {
        throw error;
    }
    if (error.retry_after() > kLongestDelay) {
        throw Error(
            ErrorKind::Failed, error.what(),
            fmt::format("the server asks to try again in {} s", error.retry_after().count()));
    }
    if (++failures_ == kAttempts) {
        throw Error(ErrorKind::Failed, fmt::format("{} (tried {} times)", error.what(), kAttempts),
                    error.hint().empty() ? "try again later" : error.hint());
    }
    // The clock's low digits are jitter enough to keep parallel transfers out of step.
    const milliseconds base = kFirstDelay * (1U << (failures_ - 1));
    const milliseconds jitter(std::chrono::steady_clock::now().time_since_epoch().count() %
                              (base.count() / 2));
    const milliseconds delay = std::max<milliseconds>(base + jitter, error.retry_after());
    reporter_->note(fmt::format("{}; trying again in {:.1f} s", error.what(),
                                std::chrono::duration<double>(delay).count()));
    cancellable_sleep(delay);
}

}  // namespace graft
