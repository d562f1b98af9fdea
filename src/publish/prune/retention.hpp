#pragma once

#include <chrono>
#include <optional>

#include "publish/prune/contents.hpp"

namespace graft {

struct RetentionPolicy {
    /// A tag that matches none of these globs is kept.
    Strings patterns;
    /// How many of the newest matching tags are kept, whatever their age.
    std::size_t keep = 0;
    std::optional<std::chrono::seconds> older_than;
    /// Whether an image's `created` may date a tag that nothing else dates. The push may have come
    /// at any time after it.
    bool by_created = false;
    /// These images keep their tags, whatever their age.
    std::set<Digest> last_good;

    [[nodiscard]] bool matches(const std::string& tag) const;
};

inline constexpr std::string_view kAgeIsUnknown = "its age is unknown";

struct PlannedTag {
    std::string name;
    Digest digest;
    /// The time of publishing, if that can be told.
    std::optional<UnixMilliseconds> date;
    bool remove = false;
    std::string reason;
};

/// Decides which matching tags stay, and lists them newest first, followed by the stage tags that
/// can go. A tag in `all` has a date only if the registry gave one.
std::vector<PlannedTag> apply_policy(const RetentionPolicy& policy,
                                     const std::vector<PlannedTag>& all, Contents& contents);

}  // namespace graft
