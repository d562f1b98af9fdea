#pragma once

#include <string>
#include <vector>

#include "build/build.hpp"

namespace graft {

/// Throws if one of the tags already names another image.
void require_fixed_tags_free(const std::vector<std::string>& tags, const Digest& digest,
                             Repository& repository);

/// The floating tags that may move. One stays, with a warning, if its image has a newer commit of
/// one of the repositories that this build was made from.
std::vector<std::string> movable_floating_tags(const std::vector<std::string>& tags,
                                               const PinnedRecipe& pinned, const BuiltImage& built,
                                               const RepositoryPtr& repository,
                                               Workspace& workspace);

/// With no rule applied.
void write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter);

}  // namespace graft
