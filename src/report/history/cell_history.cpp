#include "report/history/cell_history.hpp"

#include <algorithm>
#include <map>

#include "support/text/strings.hpp"

namespace graft {

std::optional<bool> CellOutcome::has_failed(const std::string& test) const {
    if (test.empty() || failed_tests.empty()) {
        return !test.empty() && is_failure(status) ? std::nullopt
                                                   : std::optional(is_failure(status));
    }
    return std::ranges::binary_search(failed_tests, test);
}

TrackRecord TrackRecord::of(std::span<const CellOutcome> nights, const std::string& test) {
    TrackRecord record;
    const CellOutcome* last_pass = nullptr;
    std::size_t breaks = 0;
    std::map<std::string, bool> by_image;
    for (std::size_t i = 0; i < nights.size(); ++i) {
        const CellOutcome& night = nights[i];
        const std::optional<bool> has_failed = night.has_failed(test);
        if (!has_failed) {
            continue;
        }
        // A cell that never ran says nothing of how steady it is.
        if (i + kRecentNights >= nights.size() && night.status != CheckStatus::Error) {
            ++record.nights;
            record.failures += *has_failed || (test.empty() && night.has_wavered) ? 1 : 0;
            breaks += *has_failed && !record.failing_since ? 1 : 0;
            const bool contradicts =
                contains(night.origin->image, '@') &&
                by_image.try_emplace(night.origin->image + night.fingerprint, *has_failed)
                        .first->second != *has_failed;
            record.is_flaky =
                record.is_flaky || contradicts || breaks > 1 || (test.empty() && night.has_wavered);
        }
        if (!*has_failed) {
            record.failing_since.reset();
            last_pass = &night;
        } else if (!record.failing_since) {
            record.failing_since = *night.origin;
        }
    }
    if (last_pass != nullptr) {
        record.last_pass = {.origin = last_pass->origin, .fingerprint = last_pass->fingerprint};
    }
    return record;
}

}  // namespace graft
