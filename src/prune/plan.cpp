#include "prune/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "build/provenance.hpp"
#include "registry/media_type.hpp"
#include "registry/transfer.hpp"
#include "store/shared_indexes.hpp"
#include "support/glob.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

/// Reads each manifest and config once, since Docker Hub counts them as pulls.
class Contents {
public:
    struct Facts {
        std::vector<Digest> members;
        /// The manifest of the image that this one was built on.
        std::optional<Digest> base;
        std::optional<UnixTime> created;
    };

    explicit Contents(RepositoryPtr repository) : repository_(std::move(repository)) {}

    const Facts& of(const Digest& digest) {
        if (!facts_.contains(digest)) {
            facts_[digest] = read(digest);
        }
        return facts_[digest];
    }

    /// A manifest, followed by all that it lists.
    std::vector<Digest> closure(const Digest& digest) {
        std::vector<Digest> digests{digest};
        for (const Digest& member : of(digest).members) {
            std::ranges::copy(closure(member), std::back_inserter(digests));
        }
        return digests;
    }

private:
    Facts read(const Digest& digest) {
        const auto manifest = repository_->find_manifest({.digest = digest});
        Facts facts;
        if (!manifest) {
            return facts;
        }
        for (const Descriptor& member : manifest->members()) {
            facts.members.push_back(member.digest);
            facts.created = std::max(facts.created, of(member.digest).created);
        }
        const std::string& type = manifest->config().media_type;
        if (type == media_type::kOciConfig || type == media_type::kDockerConfig) {
            // It may be a signature or an attestation, so nothing is asked of its layers.
            const auto config = ImageConfig::parse(
                read_all(*repository_->open_blob(manifest->config()), kMaxConfigSize));
            facts.base = labelled_base(config);
            facts.created = parse_rfc3339(config.created());
        }
        return facts;
    }

    RepositoryPtr repository_;
    std::map<Digest, Facts> facts_;
};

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
            tags[tag] = {.name = tag, .digest = *digest, .date = pushed};
        }
    }
    std::vector<PlannedTag> all;
    std::ranges::transform(tags, std::back_inserter(all),
                           [](const auto& each) { return each.second; });
    return all;
}

/// A registry does not say when a tag was pushed. An image's own time may be its base's or a
/// made-up one, so the later of that and the tag's date counts.
std::optional<UnixTime> estimate_date(const PlannedTag& tag, Contents& contents) {
    constexpr UnixTime kBeforeAnyImage = 1'300'000'000;  // 2011
    const auto date = std::max(contents.of(tag.digest).created, date_in_tag(tag.name));
    return date > kBeforeAnyImage ? date : std::nullopt;
}

void apply_policy(const RetentionPolicy& policy, std::vector<PlannedTag>& tags) {
    std::ranges::sort(tags, std::greater(),
                      [](const PlannedTag& tag) { return std::tie(tag.date, tag.name); });
    for (std::size_t i = 0; i < tags.size(); ++i) {
        PlannedTag& tag = tags[i];
        if (!tag.date) {
            tag.reason = "its age is unknown";
        } else if (i < policy.keep) {
            tag.reason = fmt::format("among the newest {}", policy.keep);
        } else if (policy.older_than && now() - *tag.date <= policy.older_than->count()) {
            tag.reason = "not old enough";
        } else {
            tag.remove = true;
            tag.reason =
                policy.older_than ? "old" : fmt::format("not among the newest {}", policy.keep);
        }
    }
}

}  // namespace

PrunePlan plan_pruning(const RepositoryName& name, const RetentionPolicy& policy, DockerHub* hub,
                       Workspace& workspace) {
    Contents contents(workspace.open(InRegistry{name}));
    PrunePlan plan;
    std::vector<PlannedTag> index_tags;
    std::set<Digest> needed;
    const auto keep = [&](const PlannedTag& tag) {
        for (const Digest& digest : contents.closure(tag.digest)) {
            needed.insert(digest);
            if (const auto base = contents.of(digest).base) {
                needed.insert(*base);
            }
        }
    };
    for (PlannedTag& tag : list_tags(name, hub, workspace)) {
        if (indexed_image(tag.name)) {
            index_tags.push_back(tag);
        } else if (std::ranges::any_of(policy.patterns, [&](const std::string& glob) {
                       return glob_matches(glob, tag.name);
                   })) {
            tag.date = tag.date ? tag.date : estimate_date(tag, contents);
            plan.tags.push_back(tag);
        } else {
            keep(tag);
        }
    }
    apply_policy(policy, plan.tags);

    std::vector<Digest> untagged;
    for (const PlannedTag& tag : plan.tags) {
        if (tag.remove) {
            std::ranges::copy(contents.closure(tag.digest), std::back_inserter(untagged));
        } else {
            keep(tag);
        }
    }
    for (PlannedTag& tag : index_tags) {
        if (needed.contains(indexed_image(tag.name).value_or(Digest()))) {
            needed.insert(tag.digest);  // images with the same layers share it
        } else {
            plan.tags.push_back({.name = tag.name,
                                 .digest = tag.digest,
                                 .remove = true,
                                 .reason = "no kept image needs this index"});
            untagged.push_back(tag.digest);
        }
    }
    // Of a member that several indexes list, the last mention counts.
    std::copy_if(untagged.rbegin(), untagged.rend(), std::back_inserter(plan.manifests),
                 [&](const Digest& digest) { return needed.insert(digest).second; });
    std::ranges::reverse(plan.manifests);
    return plan;
}

}  // namespace graft
