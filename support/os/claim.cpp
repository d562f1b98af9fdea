#include "support/os/claim.hpp"

#include <fcntl.h>

#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

Claim::Claim(const fs::path& ledger, const Digest& key, std::string_view what, Reporter& reporter)
    : file_(open_file(ledger, O_RDWR | O_CREAT, 0600)) {
    constexpr std::chrono::milliseconds kPause{20};
    constexpr int kPausesBeforeNote = 100;
    // Each key locks one byte far past the file's end, so nothing is ever left to clear up.
    struct flock byte{};
    byte.l_type = F_WRLCK;
    byte.l_start = static_cast<off_t>(parse_unsigned(key.hex().substr(0, 15), 16).value_or(0));
    byte.l_len = 1;
    for (int pauses = 0; fcntl(file_.get(), F_OFD_SETLK, &byte) < 0; ++pauses) {
        if (errno != EAGAIN && errno != EACCES) {
            throw_system_error("lock", ledger.native());
        }
        if (pauses == kPausesBeforeNote) {
            reporter.note("waiting for another job that is fetching {}", what);
        }
        cancellable_sleep(kPause);
    }
}

}  // namespace graft
