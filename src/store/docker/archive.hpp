#pragma once

#include "store/workspace.hpp"

// The tar of `docker save` and `docker load`.
namespace graft {

/// It is also an OCI layout, so a Docker that keeps manifests keeps the digest.
void write_docker_archive(const Image& image, const Reference& name, Sink& out,
                          Workspace& workspace);

/// Takes its blobs into the store. Without a name, it must hold one image.
Image read_docker_archive(SourcePtr archive, const std::optional<Reference>& name,
                          Workspace& workspace);

}  // namespace graft
