#include "publish/tags/publication.hpp"

#include <fmt/core.h>

#include "publish/verdict_referrer.hpp"
#include "registry/referrers.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr const char* kPublicationType = "application/vnd.graft.publication.v1+json";
constexpr const char* kPublishedTags = "graft.publication.tags";
constexpr const char* kPublishedAt = "graft.publication.ms";
constexpr std::string_view kStagePrefix = "graft-stage-";

}  // namespace

void record_publication(const Manifest& manifest, const Strings& tags, Repository& repository,
                        Reporter& reporter) {
    const Place place = repository.place();
    const auto* remote = std::get_if<InRegistry>(&place);
    if (remote == nullptr || remote->name.registry == kDockerHub || tags.empty()) {
        return;
    }
    try {
        attach({.type = kPublicationType,
                .content = "{}",
                .annotations = {{kPublishedTags, join(tags, " ")},
                                {kPublishedAt, std::to_string(now_in_milliseconds())}}},
               manifest, repository);
    } catch (const Error& error) {
        reporter.warn("cannot record when the image was published: {}", error.what());
    }
}

Publications Publications::of(const Digest& image, Repository& repository) {
    std::vector<Descriptor> referrers = find_referrers(image, repository);
    Publications found{.standing = standing_of(referrers)};
    for (Descriptor& referrer : referrers) {
        if (const auto time = time_of_verdict(referrer)) {
            found.checked = std::max(found.checked.value_or(0), *time * 1000);
        }
        const auto time = parse_unsigned(referrer.annotations[kPublishedAt]);
        for (const std::string& tag : split_fields(referrer.annotations[kPublishedTags])) {
            if (time) {
                found.tags[tag] = std::max(found.tags[tag], static_cast<UnixMilliseconds>(*time));
            }
        }
    }
    return found;
}

std::string stage_tag_for(const Digest& image) {
    return fmt::format("{}{}", kStagePrefix, image.hex());
}

bool is_stage_tag(std::string_view tag) {
    return consume_prefix(tag, kStagePrefix) && Digest::try_parse_hex(tag);
}

}  // namespace graft
