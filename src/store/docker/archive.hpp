#pragma once

#include "store/workspace.hpp"

namespace graft {

/// Writes a tar for `docker load`. The tar is also an OCI layout, so Docker can keep the digest.
void write_docker_archive(const Image& image, const Reference& name, Sink& out,
                          Workspace& workspace);

/// Takes a `docker save` tar into the store. Without a name, the tar must hold one image.
Image read_docker_archive(SourcePtr archive, const std::optional<Reference>& name,
                          Workspace& workspace);

}  // namespace graft
