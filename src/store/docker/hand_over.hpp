#pragma once

#include "store/workspace.hpp"

// Images to and from `docker-archive:` and `docker-daemon:`. The daemon is reached through the
// `docker` program, for its contexts and its `DOCKER_HOST`.
namespace graft {

Image import_from_docker(const Location& from, Workspace& workspace);

/// `name` names the image in an archive if `to` gives no name.
void export_to_docker(const Image& image, const Location& to, const Reference& name,
                      Workspace& workspace);

}  // namespace graft
