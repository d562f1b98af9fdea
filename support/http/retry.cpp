#include "support/http/retry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/time.hpp"

namespace graft {

std::chrono::seconds stall_timeout() {
    return in_context("GRAFT_STALL_TIMEOUT", [] {
        return parse_duration(environment_variable("GRAFT_STALL_TIMEOUT").value_or("60s"));
    });
}

void Backoff::wait_or_throw(const Error& error) {
    using std::chrono::milliseconds;
    constexpr unsigned kAttempts = 8;
    // Rate limits are counted by the minute, so those waits must add up to one.
    const bool throttled = error.kind() == ErrorKind::Throttled;
    const milliseconds first_delay(throttled ? 1000 : 100);

    if (!throttled && error.kind() != ErrorKind::Transient) {
        throw error;
    }
    if (error.retry_after() > kLongestRetryDelay) {
        throw Error(
            ErrorKind::Failed, error.what(),
            fmt::format("the server asks to try again in {} s", error.retry_after().count()));
    }
    if (++failures_ == kAttempts) {
        throw Error::failed("{} (tried {} times)", error.what(), kAttempts)
            .with_hint(error.hint().empty() ? "try again later" : error.hint());
    }
    // The clock's low digits are jitter enough to keep parallel transfers out of step.
    const milliseconds base = first_delay * (1U << std::min(failures_ - 1, 5U));
    const milliseconds jitter(std::chrono::steady_clock::now().time_since_epoch().count() %
                              (base.count() / 2));
    const milliseconds delay = std::max<milliseconds>(base + jitter, error.retry_after());
    reporter_->note("{}; trying again in {:.1f} s", error.what(),
                    std::chrono::duration<double>(delay).count());
    cancellable_sleep(delay);
}

}  // namespace graft
