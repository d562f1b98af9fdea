#pragma once

#include "layers/files/merged_view.hpp"
#include "support/digest.hpp"

namespace graft {

/// An image's distribution and its Debian and Python packages, in CycloneDX 1.6's JSON.
std::string cyclonedx_sbom(const std::string& name, const Digest& digest, const MergedView& files);

}  // namespace graft
