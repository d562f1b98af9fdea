#pragma once

#include "checks/verdict.hpp"

// A verdict, attached to its image in a registry as an OCI referrer. The latest one holds.
namespace graft {

/// A verdict that is no pass is attached only if a gate really failed, and the image is there.
/// `key` is the suite's `reuse_key`. A registry's refusal is a warning.
void attach_verdict(const Verdict& verdict, const std::optional<Digest>& key, const Image& image,
                    Repository& repository, Reporter& reporter);

/// The JSON text of the image's latest verdict.
std::optional<std::string> find_verdict(const Digest& image, Repository& repository);

/// The rows of the image's verdict, if that is a pass which may be used again under this key.
std::optional<std::vector<CheckResult>> find_standing_pass(const Digest& image, const Digest& key,
                                                           Repository& repository);

enum class Standing : std::uint8_t { Unchecked, Failed, Regressed, Passed };

constexpr std::string_view to_string(Standing standing) {
    constexpr std::array kNames{"-", "failed", "regressed", "passed"};
    return kNames.at(static_cast<std::size_t>(standing));
}

/// What the latest verdict among an image's referrers says.
Standing standing_of(const std::vector<Descriptor>& referrers);

/// When the verdict was made. Absent for any other referrer.
std::optional<UnixTime> time_of_verdict(Descriptor referrer);

}  // namespace graft
