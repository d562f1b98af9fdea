#pragma once

#include "checks/runner/mount_sources.hpp"
#include "checks/selection.hpp"

// Digests that tell whether two runs judge an image in the same way, on whichever hosts.
namespace graft {

/// Records a digest of what each chosen cell copies. Throws if another digest was recorded before.
void pin_copies(Suite& suite, const Selection& selection, MountSources& mounts);

Digest fingerprint_cell(Check cell, ContainerSettings container);
/// A suite's fingerprint also changes when a known-bad entry expires.
Digest fingerprint_suite(Suite suite);

/// Where the checks of a verdict run.
enum class Runners : std::uint8_t { ThisHost, Others };

/// A digest of all that the checks depend on besides the image: the suite, graft itself and the
/// host's variables. A verdict may be reused while this key stays the same. There is no key if the
/// checks use the network, a secret or the host's files, or may do so on other runners.
std::optional<Digest> reuse_key(const Suite& suite, Runners runners);

}  // namespace graft
