#pragma once

#include "support/error.hpp"
#include "support/progress.hpp"

namespace graft {

/// A server that asks for a longer wait is taken to have refused.
inline constexpr std::chrono::minutes kLongestRetryDelay{5};

/// How long a connection may carry nothing before it counts as broken: `GRAFT_STALL_TIMEOUT`.
std::chrono::seconds stall_timeout();
/// Multiplies the stall timeout while a server has work to do, such as storing a large blob.
inline constexpr int kPatienceForWork = 5;

/// Counts the failures of one operation, and waits longer after each.
class Backoff {
public:
    explicit Backoff(Reporter& reporter) : reporter_(&reporter) {}

    /// Returns when it is time to try again. Throws `error` if it is not transient, and a `Failed`
    /// one when the attempts are used up, so that nested retries do not multiply.
    void wait_or_throw(const Error& error);
    void reset() { failures_ = 0; }

private:
    Reporter* reporter_;
    unsigned failures_ = 0;
};

template <typename Attempt>
auto with_retries(Reporter& reporter, const Attempt& attempt) {
    Backoff backoff(reporter);
    while (true) {
        try {
            return attempt();
        } catch (const Error& error) {
            backoff.wait_or_throw(error);
        }
    }
}

/// Throws `error`, unless the bytes were damaged and another fetch is allowed.
void allow_refetch(const Error& error, unsigned fetches, Reporter& reporter);

/// Like `with_retries`, but also repeats an attempt that finds what it receives damaged.
template <typename Attempt>
auto with_refetches(Reporter& reporter, const Attempt& attempt) {
    for (unsigned fetches = 1;; ++fetches) {
        try {
            return with_retries(reporter, attempt);
        } catch (const Error& error) {
            allow_refetch(error, fetches, reporter);
        }
    }
}

}  // namespace graft
