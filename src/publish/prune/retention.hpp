#pragma once

#include <chrono>
#include <optional>

#include "publish/prune/contents.hpp"

namespace graft {

struct RetentionPolicy {
    /// Globs. A tag that matches none is kept.
    std::vector<std::string> patterns;
    /// How many of the newest matching tags are kept, whatever their age.
    std::size_t keep = 0;
    std::optional<std::chrono::seconds> older_than;
    /// Whether an image's `created` may date a tag that nothing else dates. The push may have come
    /// at any time after it.
    bool by_created = false;

    [[nodiscard]] bool matches(const std::string& tag) const;
};

inline constexpr std::string_view kAgeIsUnknown = "its age is unknown";

struct PlannedTag {
    std::string name;
    Digest digest;
    /// When it was published, if that can be told.
    std::optional<UnixMilliseconds> date;
    bool remove = false;
    std::string reason;
};

/// Says which of the tags that the policy matches stay and which go, newest first. After them come
/// the stage tags that can go. Of `all`, only those that the registry has dated have a date.
std::vector<PlannedTag> apply_policy(const RetentionPolicy& policy,
                                     const std::vector<PlannedTag>& all, Contents& contents);

}  // namespace graft
