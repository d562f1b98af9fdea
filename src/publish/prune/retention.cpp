#include "publish/prune/retention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/text/glob.hpp"

namespace graft {
namespace {

using Date = std::optional<UnixMilliseconds>;

Date in_milliseconds(const std::optional<UnixTime>& time) {
    return time ? Date(*time * 1000) : std::nullopt;
}

bool is_older(const Date& date, std::chrono::milliseconds age) {
    return date && now_in_milliseconds() - *date > age.count();
}

class TagDates {
public:
    TagDates(const std::vector<PlannedTag>& all, bool by_created, Contents& contents)
        : by_created_(by_created), contents_(&contents) {
        for (const PlannedTag& tag : all) {
            if (!is_stage_tag(tag.name)) {
                by_image_[tag.digest].push_back(&tag);
            }
        }
    }

    /// A floating tag is as new as the dated tags of its image, although it may not have been
    /// written with the last of them.
    Date of(const PlannedTag& tag) {
        Date date = own(tag);
        if (date_in_tag(tag.name) || (!date && is_recorded(tag.digest))) {
            return date;
        }
        const auto [twins, is_new] = newest_dated_.try_emplace(tag.digest);
        for (const PlannedTag* twin : is_new ? by_image_[tag.digest] : Tags()) {
            twins->second = std::max(twins->second, date_in_tag(twin->name) ? own(*twin) : Date());
        }
        return std::max(date, twins->second);
    }

    /// The best date known for this very tag. An image's own time is only that of its build.
    Date own(const PlannedTag& tag) {
        if (tag.date) {
            return tag.date;
        }
        const Date named = in_milliseconds(date_in_tag(tag.name));
        const Publications& published = contents_->publications(tag.digest);
        if (const auto recorded = published.tags.find(tag.name); recorded != published.tags.end()) {
            return std::max(named, Date(recorded->second));
        }
        if (is_recorded(tag.digest) || is_stage_tag(tag.name)) {
            return named;  // somebody else added it, at any time since
        }
        const Date known = std::max(named, published.checked);
        return known || by_created_
                   ? std::max(known, in_milliseconds(contents_->of(tag.digest).built))
                   : std::nullopt;
    }

    /// Whether the image has got a tag of its own since it was staged.
    bool is_promoted(const PlannedTag& staged_tag) {
        const Date staged = own(staged_tag);
        return std::ranges::any_of(by_image_[staged_tag.digest],
                                   [&](const PlannedTag* tag) { return own(*tag) >= staged; });
    }

private:
    using Tags = std::vector<const PlannedTag*>;

    bool is_recorded(const Digest& image) { return !contents_->publications(image).tags.empty(); }

    bool by_created_;
    Contents* contents_;
    std::map<Digest, Tags> by_image_;
    std::map<Digest, Date> newest_dated_;
};

/// The tags are sorted, newest first and those with no date last.
void choose(const RetentionPolicy& policy, std::vector<PlannedTag>& tags) {
    for (std::size_t i = 0; i < tags.size(); ++i) {
        PlannedTag& tag = tags[i];
        if (!tag.date && (policy.keep > 0 || policy.older_than)) {
            tag.reason = kAgeIsUnknown;
        } else if (i < policy.keep) {
            tag.reason = fmt::format("among the newest {}", policy.keep);
        } else if (policy.keep > 0 && tag.date == tags[policy.keep - 1].date) {
            tag.reason = "as new as " + tags[policy.keep - 1].name;
        } else if (policy.older_than && !is_older(tag.date, *policy.older_than)) {
            tag.reason = "not old enough";
        } else if (policy.last_good.contains(tag.digest)) {
            tag.reason = "the history's last good image";
        } else {
            tag.remove = true;
            tag.reason =
                policy.older_than ? "old" : fmt::format("not among the newest {}", policy.keep);
        }
    }
}

/// Returns "" if the stage tag stays.
std::string reason_to_unstage(const PlannedTag& staged_tag, const RetentionPolicy& policy,
                              TagDates& dates) {
    constexpr std::chrono::seconds kLongestWait = std::chrono::weeks(1);
    if (dates.is_promoted(staged_tag)) {
        return "it has been promoted";
    }
    const bool is_abandoned =
        !policy.last_good.contains(staged_tag.digest) && policy.matches(staged_tag.name) &&
        is_older(dates.own(staged_tag),
                 std::max(policy.older_than.value_or(kLongestWait), kLongestWait));
    return is_abandoned ? "it was never promoted" : "";
}

}  // namespace

bool RetentionPolicy::matches(const std::string& tag) const {
    return std::ranges::any_of(patterns,
                               [&](const std::string& glob) { return glob_matches(glob, tag); });
}

std::vector<PlannedTag> apply_policy(const RetentionPolicy& policy,
                                     const std::vector<PlannedTag>& all, Contents& contents) {
    TagDates dates(all, policy.by_created, contents);
    std::vector<PlannedTag> tags;
    for (const PlannedTag& tag : all) {
        if (!is_stage_tag(tag.name) && policy.matches(tag.name)) {
            tags.push_back({.name = tag.name, .digest = tag.digest, .date = dates.of(tag)});
        }
    }
    std::ranges::sort(tags, [](const PlannedTag& a, const PlannedTag& b) {
        return a.date != b.date ? a.date > b.date : strverscmp(a.name.c_str(), b.name.c_str()) < 0;
    });
    choose(policy, tags);
    for (PlannedTag tag : all) {
        tag.reason = is_stage_tag(tag.name) ? reason_to_unstage(tag, policy, dates) : "";
        if (!tag.reason.empty()) {
            tag.date = dates.own(tag);
            tag.remove = true;
            tags.push_back(std::move(tag));
        }
    }
    return tags;
}

}  // namespace graft
