#pragma once

#include "layers/files/merged_view.hpp"
#include "store/workspace.hpp"

namespace graft {

inline constexpr const char* kSlsaPredicateType = "https://slsa.dev/provenance/v1";

/// Who built an image, as URIs. The invocation may be empty.
struct Builder {
    std::string id = "urn:graft:builder:unknown";
    std::string invocation;

    /// Names the workflow and its run, inside GitHub Actions.
    static Builder current();
};

/// An in-toto statement of SLSA provenance, from the recipe and the lock that the image carries.
std::string slsa_provenance(const std::string& name, const Image& image, const Builder& builder);

/// An image's distribution and its Debian and Python packages, in CycloneDX 1.6's JSON.
std::string cyclonedx_sbom(const std::string& name, const Digest& digest, const MergedView& files);

/// Attaches provenance and an SBOM to an image in a registry, unless graft has done so before. No
/// layer is read, and a failure is only a warning.
void attest(const Image& image, const Builder& builder, bool may_fetch_indexes,
            Repository& repository, Workspace& workspace);

}  // namespace graft
