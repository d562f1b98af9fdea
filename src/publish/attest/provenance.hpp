#pragma once

#include "registry/image.hpp"

namespace graft {

inline constexpr const char* kSlsaPredicateType = "https://slsa.dev/provenance/v1";

/// Who built an image. Both are URIs.
struct Builder {
    std::string id = "urn:graft:builder:unknown";
    /// May be empty.
    std::string invocation;

    /// In GitHub Actions, the workflow and its run.
    static Builder current();
};

/// An in-toto statement of SLSA provenance, from the recipe and the lock that the image carries.
std::string slsa_provenance(const std::string& name, const Image& image, const Builder& builder);

}  // namespace graft
