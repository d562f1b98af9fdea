#pragma once

#include "checks/site/mount_sources.hpp"

namespace graft {

/// Changes whenever a suite might judge one image differently: with its settings, with the files
/// that it copies, and when a known-bad entry expires.
Digest fingerprint_suite(Suite suite, MountSources& mounts);

/// Whether two cells are the same, wherever on their hosts their mounts came from.
bool is_same_cell(Check first, Check second);

}  // namespace graft
