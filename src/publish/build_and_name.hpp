#pragma once

#include "build/build.hpp"

namespace graft {

/// Builds an image and gives it each of the names, with no checks and no rules for tags.
Image build_and_name(const PinnedRecipe& pinned, const std::vector<Location>& names,
                     BuildOptions build, Workspace& workspace);

/// Writes the image's files into a directory of the host. Layers that are unpacked in the format
/// `trees` are read from there.
void export_files(const Image& image, const fs::path& directory,
                  const std::optional<TreeFormat>& trees, Workspace& workspace);

}  // namespace graft
