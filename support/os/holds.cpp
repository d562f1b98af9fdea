#include "support/os/holds.hpp"

#include <fcntl.h>

#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// The ledger's first byte is the seizures' own lock, and the entries' bytes follow it.
constexpr off_t kTurnByte = 0;
constexpr off_t kFirstEntryByte = 1;
constexpr off_t kToTheEnd = 0;

off_t byte_of_entry(const fs::path& entry) {
    const Digest key = Digest::of((entry.parent_path().filename() / entry.stem()).native());
    return kFirstEntryByte +
           static_cast<off_t>(parse_unsigned(key.hex().substr(0, 15), 16).value_or(0));
}

struct flock byte_range(short type, off_t start, off_t length = 1) {
    struct flock range{};
    range.l_type = type;
    range.l_start = start;
    range.l_len = length;
    return range;
}

bool try_set_lock(const Fd& ledger, struct flock range) {
    if (fcntl(ledger.get(), F_OFD_SETLK, &range) == 0) {
        return true;
    }
    if (errno != EAGAIN && errno != EACCES) {
        throw_system_error("lock", "the store's holds");
    }
    return false;
}

/// The lock is polled, because a blocked call would not notice a cancellation.
void await_lock(const Fd& ledger, const struct flock& range) {
    while (!try_set_lock(ledger, range)) {
        cancellable_sleep(std::chrono::milliseconds(5));
    }
}

void unlock_from(off_t start, const Fd& ledger) noexcept {
    struct flock range = byte_range(F_UNLCK, start, kToTheEnd);
    fcntl(ledger.get(), F_OFD_SETLK, &range);
}

}  // namespace

Holds::Holds(const fs::path& ledger) : ledger_(open_file(ledger, O_RDWR | O_CREAT, 0600)) {}

fs::path Holds::hold(fs::path entry) const {
    if (!is_suspended_) {
        await_lock(ledger_, byte_range(F_RDLCK, byte_of_entry(entry)));
    }
    return entry;
}

bool Holds::is_held_by_another(const fs::path& entry) const {
    struct flock range = byte_range(F_WRLCK, byte_of_entry(entry));
    checked(fcntl(ledger_.get(), F_OFD_GETLK, &range), "examine", "the store's holds");
    return range.l_type == F_RDLCK;
}

Seizure::Seizure(Holds& holds) : holds_(&holds) {
    unlock_from(kFirstEntryByte, holds.ledger_);
    await_lock(holds.ledger_, byte_range(F_WRLCK, kTurnByte));
    holds.is_suspended_ = true;
}

void Seizure::end() const noexcept {
    if (!holds_->is_suspended_) {
        return;
    }
    unlock_from(kTurnByte, holds_->ledger_);
    holds_->is_suspended_ = false;
}

bool Seizure::take(const fs::path& entry) const {
    return try_set_lock(holds_->ledger_, byte_range(F_WRLCK, byte_of_entry(entry)));
}

}  // namespace graft
