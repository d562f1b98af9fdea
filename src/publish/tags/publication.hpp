#pragma once

#include <map>
#include <optional>

#include "publish/verdict_referrer.hpp"
#include "registry/repository.hpp"
#include "support/progress.hpp"
#include "support/time.hpp"

namespace graft {

// When an image got its tags. A registry does not say, and an image's own time follows from its
// inputs, so graft attaches a small referrer that `prune` goes by. Docker Hub dates tags itself.

/// `tags` are those that name the manifest now. A failure is a warning: `prune` spares a tag that
/// has no time.
void record_publication(const Manifest& manifest, const Strings& tags, Repository& repository,
                        Reporter& reporter);

struct Publications {
    /// The latest time for each tag.
    std::map<std::string, UnixMilliseconds> tags;
    /// The time of the image's latest verdict, which is attached when tags are moved.
    std::optional<UnixMilliseconds> checked;
    Standing standing = Standing::Unchecked;

    static Publications of(const Digest& image, Repository& repository);
};

/// The tag that keeps a staged image from a registry's clean-up of what has none.
std::string stage_tag_for(const Digest& image);
bool is_stage_tag(std::string_view tag);

}  // namespace graft
