#pragma once

#include "store/workspace.hpp"

// Images to and from `docker-archive:` and `docker-daemon:`. The daemon is reached through the
// `docker` program, for its contexts and its `DOCKER_HOST`.
namespace graft {

Image import_from_docker(const Location& from, Workspace& workspace);

/// `name` names the image in an archive if `to` gives no name.
void export_to_docker(const Image& image, const Location& to, const Reference& name,
                      Workspace& workspace);

/// Writes a tar for `docker load`. The tar is also an OCI layout, so Docker can keep the digest.
void write_docker_archive(const Image& image, const Reference& name, Sink& out,
                          Workspace& workspace);

/// Takes a `docker save` tar into the store. Without a name, the tar must hold one image.
Image read_docker_archive(SourcePtr archive, const std::optional<Reference>& name,
                          Workspace& workspace);

}  // namespace graft
