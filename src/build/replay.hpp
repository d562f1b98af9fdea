#pragma once

#include "build/build.hpp"
#include "resolve/build_record.hpp"

namespace graft {

/// Whether the record alone decides the image, with no command and no file of the building host.
bool can_replay(const BuildRecord& record);

/// Builds from a record, which may be anybody's: no file of this host is read. Throws if an input
/// is gone, has changed, or was never anywhere but on the building host.
Image replay(const BuildRecord& record, BuildOptions options, Workspace& workspace);

}  // namespace graft
