#pragma once

#include "publish/attest/provenance.hpp"
#include "store/workspace.hpp"

namespace graft {

/// Attaches provenance and an SBOM to an image in a registry, unless graft has done so before.
/// It reads no layer for that, and a failure is a warning.
void attest(const Image& image, const Builder& builder, bool may_fetch_indexes,
            Repository& repository, Workspace& workspace);

}  // namespace graft
