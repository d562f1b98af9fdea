#include "prune/contents.hpp"

#include <algorithm>

#include "build/record.hpp"
#include "build/source_labels.hpp"
#include "registry/media_type.hpp"

namespace graft {
namespace {

bool has_time_of_base(const ImageConfig& config) {
    bool inherited = false;
    best_effort(
        [&] {
            const auto created = parse_rfc3339(config.created());
            inherited =
                !BuildRecord::carried_by(config).epoch &&
                std::ranges::count(labelled_commits(config), created, &SourceCommit::time) == 0;
        },
        [](const Error& /*another tool built it*/) {});
    return inherited;
}

}  // namespace

const Contents::Facts& Contents::of(const Digest& digest) {
    if (!facts_.contains(digest)) {
        facts_[digest] = read(digest);
    }
    return facts_[digest];
}

std::vector<Digest> Contents::closure(const Digest& digest) {
    std::vector<Digest> digests{digest};
    for (const Digest& member : of(digest).members) {
        std::ranges::copy(closure(member), std::back_inserter(digests));
    }
    return digests;
}

std::vector<Digest> Contents::referrers(const Digest& digest) {
    std::vector<Digest> found{digest};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const Descriptor& each :
             repository_->native_referrers(found[i]).value_or(std::vector<Descriptor>())) {
            if (std::ranges::count(found, each.digest) == 0) {
                found.push_back(each.digest);
            }
        }
    }
    return {found.begin() + 1, found.end()};
}

std::set<Digest> Contents::needed_by(const Digest& digest) {
    std::set<Digest> needed;
    for (const Digest& each : closure(digest)) {
        needed.insert({each, of(each).base.value_or(each)});
    }
    return needed;
}

Contents::Facts Contents::read(const Digest& digest) {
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
        facts.has_time_of_base = has_time_of_base(config);
    }
    return facts;
}

}  // namespace graft
