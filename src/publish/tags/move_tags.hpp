#pragma once

#include "publish/tags/image_order.hpp"

namespace graft {

/// Throws if one of the tags already names another image.
void require_fixed_tags_free(const Strings& tags, const Digest& digest, Repository& repository);

struct TagRules {
    /// A fixed tag may be taken from another image.
    bool moves_fixed = false;
    /// A floating tag may be taken from a newer image.
    bool moves_back = false;
    /// A floating tag that names the image already gets its start recorded all the same.
    bool renews_records = false;
    /// Where commits can be fetched, if their labels do not say.
    CommitUrls urls;
};

/// Gives an image its tags, the floating ones last, and returns those that now name it. It throws
/// before writing any if a fixed one is taken. The repository must have the image's blobs.
Strings move_tags(const Image& image, const PendingTags& tags, TagRules rules,
                  const RepositoryPtr& repository, Workspace& workspace);

/// Whether a registry's tag names the digest. A registry whose tags are immutable refuses to have
/// even that written again.
bool has_tag_already(const Digest& digest, const std::string& tag, Repository& repository);

/// Writes one tag, with no rule applied. Returns false if there was no need.
bool write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter);

}  // namespace graft
