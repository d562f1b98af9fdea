#pragma once

#include "checks/runner/mount_sources.hpp"
#include "checks/selection.hpp"

// Digests that tell whether two runs judge an image in the same way, on whichever hosts.
namespace graft {

/// Notes the contents of what the chosen cells copy. Throws if other contents were noted before.
void pin_copies(Suite& suite, const Selection& selection, MountSources& mounts);

Digest fingerprint_cell(Check cell, ContainerSettings container);
/// It also changes when a known-bad entry expires.
Digest fingerprint_suite(Suite suite);

/// Where the checks of a verdict run.
enum class Runners : std::uint8_t { ThisHost, Others };

/// A digest of all that the checks depend on besides the image: the suite, graft itself, and the
/// variables that they take from the host. A verdict may be used again while this stays the same.
/// There is none if they depend on something that it cannot cover: the network, a secret, a mount
/// of the host's own files, or any of these inputs on other runners.
std::optional<Digest> reuse_key(const Suite& suite, Runners runners);

}  // namespace graft
