#pragma once

#include "layers/change/docker_copy.hpp"
#include "store/image_files.hpp"

namespace graft {

/// Gives an image's files as contents for another layer, which are read only if that is written.
/// They come from a layer's tree if the store has one of that format, and otherwise from one pass
/// over its tar for all that were asked for. The result refers to `files`; the contents do not.
ContentFinder contents_of_image(const ImageFiles& files, const std::optional<TreeFormat>& trees,
                                Workspace& workspace);

}  // namespace graft
