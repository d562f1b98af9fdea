#pragma once

#include "checks/stage.hpp"

namespace graft {

/// Throws if one of the tags already names another image.
void require_fixed_tags_free(const std::vector<std::string>& tags, const Digest& digest,
                             Repository& repository);

/// The tags that the image may get, with the floating ones last. Throws if a fixed one is taken. A
/// floating one stays, with a warning, if its image has a newer commit of one of the repositories
/// that this one was made from. `urls` says where a commit can be fetched, if its label does not.
std::vector<std::string> permitted_tags(const PendingTags& tags, const Digest& digest,
                                        const std::map<std::string, GitUrl>& urls,
                                        const RepositoryPtr& repository, Workspace& workspace);

/// With no rule applied.
void write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter);

}  // namespace graft
