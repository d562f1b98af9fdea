#pragma once

#include "checks/verdict.hpp"

// A verdict, attached to its image in a registry as an OCI referrer. The latest one holds.
namespace graft {

/// One that did not pass is attached only if a gate really failed, and the image is there.
/// `fingerprint` is that of the suite. A registry's refusal is a warning.
void attach_verdict(const Verdict& verdict, const Digest& fingerprint, const Image& image,
                    Repository& repository, Reporter& reporter);

/// Its JSON.
std::optional<std::string> find_verdict(const Digest& image, Repository& repository);

bool has_passed_before(const Digest& image, const Digest& fingerprint, Repository& repository);

}  // namespace graft
