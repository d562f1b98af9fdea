#pragma once

#include "layers/change/docker_copy.hpp"
#include "store/image_files.hpp"

namespace graft {

/// Opens a file of an unpacked layer. Throws unless it is a regular one of that size.
InputFile open_in_tree(const fs::path& tree, const ImagePath& path, std::uint64_t size);

/// Gives an image's files as lazy contents for another layer. A file is read from its layer's tree
/// if the store has one in that format, or else from the tar. Only the finder refers to `files`.
ContentFinder contents_of_image(const ImageFiles& files, const std::optional<TreeFormat>& trees,
                                Workspace& workspace);

}  // namespace graft
