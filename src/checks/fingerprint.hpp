#pragma once

#include "checks/selection.hpp"
#include "checks/site/mount_sources.hpp"

// Digests that tell whether two runs judge an image in the same way, on whichever hosts.
namespace graft {

/// Notes the contents of what the chosen cells copy. Throws if other contents were noted before.
void pin_copies(Suite& suite, const Selection& selection, MountSources& mounts);

Digest fingerprint_cell(Check cell, ContainerSettings container);
/// It also changes when a known-bad entry expires.
Digest fingerprint_suite(Suite suite);

}  // namespace graft
