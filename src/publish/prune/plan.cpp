#include "publish/prune/plan.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "publish/prune/contents.hpp"
#include "registry/transfer.hpp"
#include "store/shared_indexes.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Signatures and referrers are kept under `sha256-HEX[.SUFFIX]`.
std::optional<Digest> subject_of(std::string_view tag) {
    return consume_prefix(tag, "sha256-") ? Digest::try_parse_hex(cut(tag, ".").before)
                                          : std::nullopt;
}

/// A member that several indexes list is placed at its last mention, after them all.
std::vector<Digest> unneeded(const std::vector<Digest>& untagged, std::set<Digest> needed) {
    std::vector<Digest> manifests;
    for (const Digest& digest : std::views::reverse(untagged)) {
        if (needed.insert(digest).second) {
            manifests.push_back(digest);
        }
    }
    std::ranges::reverse(manifests);
    return manifests;
}

std::map<std::string, Digest> kept_of(const std::vector<PlannedTag>& all,
                                      const std::vector<PlannedTag>& planned) {
    std::map<std::string, Digest> kept;
    for (const PlannedTag& tag : all) {
        kept[tag.name] = tag.digest;
    }
    for (const PlannedTag& tag : planned) {
        if (tag.remove) {
            kept.erase(tag.name);
        }
    }
    return kept;
}

void add_referrers(const std::set<Digest>& needed, Contents& contents,
                   std::vector<Digest>& untagged, PrunePlan& plan) {
    for (const Digest& subject : unneeded(untagged, needed)) {
        for (const Digest& referrer : contents.referrers(subject)) {
            plan.subjects[referrer] = subject;
            untagged.insert(untagged.begin(), referrer);  // a referrer goes before its subject
        }
    }
}

}  // namespace

std::vector<PlannedTag> list_tags(const RepositoryName& name, DockerHub* hub,
                                  Workspace& workspace) {
    std::vector<HubTag> listed = hub != nullptr ? hub->tags() : std::vector<HubTag>();
    if (hub == nullptr) {
        for (const std::string& tag : workspace.open_tags(name).list()) {
            listed.push_back({.name = tag});
        }
    }
    const RepositoryPtr repository = workspace.open(InRegistry{name});
    parallel_for(listed.size(), kParallelTransfers, [&](std::size_t i) {
        if (!listed[i].digest) {
            listed[i].digest = repository->resolve_tag(listed[i].name);
        }
    });
    std::map<std::string, PlannedTag> tags;  // a push during the listing can repeat one
    for (const auto& [tag, digest, pushed] : listed) {
        if (digest) {
            tags[tag] = {.name = tag,
                         .digest = *digest,
                         .date = pushed ? std::optional(*pushed * 1000) : std::nullopt};
        }
    }
    const auto all = std::views::values(tags);
    return {all.begin(), all.end()};
}

bool is_bookkeeping(std::string_view tag) {
    return tag == kProfilesTag || indexed_image(tag) || subject_of(tag);
}

PrunePlan plan_pruning(const RepositoryName& name, const RetentionPolicy& policy, DockerHub* hub,
                       Workspace& workspace) {
    Contents contents(workspace.open(InRegistry{name}));
    const std::vector<PlannedTag> all = list_tags(name, hub, workspace);
    std::vector<PlannedTag> images;
    std::vector<PlannedTag> companions;
    for (const PlannedTag& tag : all) {
        if (tag.name != kProfilesTag) {
            (is_bookkeeping(tag.name) ? companions : images).push_back(tag);
        }
    }
    PrunePlan plan{.tags = apply_policy(policy, images, contents)};
    std::set<Digest> needed;
    for (const auto& [tag, digest] : kept_of(images, plan.tags)) {
        needed.merge(contents.needed_by(digest));
    }
    std::vector<Digest> untagged;
    std::set<Digest> going;
    for (const PlannedTag& tag : plan.tags) {
        if (tag.remove) {
            append(untagged, contents.closure(tag.digest));
            going.insert(Digest::of(tag.name));  // the record of a floating tag is named by this
        }
    }
    going.insert(untagged.begin(), untagged.end());
    for (const PlannedTag& tag : companions) {
        // A layer index is a cache, but signatures and referrers must last as long as their image.
        const auto subject = subject_of(tag.name);
        const std::vector<Digest> manifests =
            subject ? contents.closure(tag.digest) : std::vector{tag.digest};
        if (needed.contains(subject ? *subject : indexed_image(tag.name).value_or(Digest())) ||
            (subject && !going.contains(*subject))) {
            // Images with equal layers share an index.
            needed.insert(manifests.begin(), manifests.end());
        } else {
            plan.tags.push_back({.name = tag.name,
                                 .digest = tag.digest,
                                 .remove = true,
                                 .reason = "no kept image needs it"});
            append(untagged, manifests);
            going.insert(manifests.begin(), manifests.end());
        }
    }
    add_referrers(needed, contents, untagged, plan);
    plan.manifests = unneeded(untagged, needed);
    plan.kept = kept_of(all, plan.tags);
    return plan;
}

std::vector<Digest> still_unneeded(const PrunePlan& plan,
                                   const std::map<std::string, Digest>& expected,
                                   const RepositoryName& name, DockerHub* hub,
                                   Workspace& workspace) {
    Contents contents(workspace.open(InRegistry{name}));
    std::vector<Digest> manifests = plan.manifests;
    for (const PlannedTag& tag : list_tags(name, hub, workspace)) {
        if (!expected.contains(tag.name) || expected.at(tag.name) != tag.digest) {
            const std::set<Digest> needed = contents.needed_by(tag.digest);
            std::erase_if(manifests, [&](const Digest& digest) {
                return needed.contains(digest) || (plan.subjects.contains(digest) &&
                                                   needed.contains(plan.subjects.at(digest)));
            });
        }
    }
    return manifests;
}

}  // namespace graft
