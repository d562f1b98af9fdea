#pragma once

#include "store/workspace.hpp"

// Images to and from `docker-archive:` and `docker-daemon:`. The daemon is reached through the
// `docker` program, for its contexts and its `DOCKER_HOST`.
namespace graft {

/// Finds Docker's own program on PATH, passing over a link of that name to graft.
fs::path docker_program();

Image import_from_docker(const Location& from, Workspace& workspace);

/// The image gets `names` in an archive if `to` gives no name.
void export_to_docker(const Image& image, const Location& to, const std::vector<Reference>& names,
                      Workspace& workspace);

struct ArchivedImage {
    Image image;
    /// The names have tags and no digests.
    std::vector<Reference> names;
};

/// Writes a tar for `docker load`. The tar is also an OCI layout, so Docker can keep the digests.
void write_docker_archive(const std::vector<ArchivedImage>& images, Sink& out,
                          Workspace& workspace);

/// Takes all the images of a `docker save` tar into the store's blobs, and names none of them.
std::vector<ArchivedImage> read_whole_docker_archive(SourcePtr archive, Workspace& workspace);

/// Takes a `docker save` tar into the store. Without a name, the tar must hold one image.
Image read_docker_archive(SourcePtr archive, const std::optional<Reference>& name,
                          Workspace& workspace);

}  // namespace graft
