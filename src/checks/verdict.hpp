#pragma once

#include "checks/results.hpp"
#include "support/vectors.hpp"

namespace graft {

/// Whether an image may be tagged.
struct Verdict {
    /// What every runner said of each cell, and the known-bad cells that none was asked about.
    std::vector<CheckResult> checks;
    /// A message for each gate that some runner saw fail.
    Strings failures;
    /// A message for each gate that has no result.
    Strings unproven;
    /// Whether a regression held the floating tags back, although the gates passed.
    bool has_regressed = false;
    bool digest_unverified = false;
    /// Whether every cell, with a gate or not, was tried on each architecture that it needs.
    bool is_complete = true;

    [[nodiscard]] Strings problems() const { return concatenated(failures, unproven); }
    [[nodiscard]] bool passed() const { return failures.empty() && unproven.empty(); }
};

/// Every gate must have passed or be known-bad, on each architecture that it needs, and have failed
/// nowhere. Throws if a result is for another digest.
Verdict judge_results(const Suite& suite, const Digest& digest,
                      const std::vector<Results>& results);

}  // namespace graft
