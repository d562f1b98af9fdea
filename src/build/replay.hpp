#pragma once

#include "build/build.hpp"
#include "resolve/build_record.hpp"

namespace graft {

/// Builds from a record, which may be anybody's: no file of this host is read. Throws if an input
/// is gone, has changed, or was never anywhere but on the building host.
Image replay(const BuildRecord& record, BuildOptions options, Workspace& workspace);

}  // namespace graft
