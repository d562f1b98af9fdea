#include "publish/prune/contents.hpp"

#include <algorithm>

#include "registry/media_type.hpp"
#include "resolve/build_record.hpp"
#include "resolve/source_labels.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::optional<UnixTime> time_of_build(const ImageConfig& config) {
    constexpr UnixTime kBeforeAnyImage = 1'300'000'000;  // 2011; reproducible builds say 1970
    const auto created = parse_rfc3339(config.created());
    return created > kBeforeAnyImage && !BuildRecord::find_in(config) ? created : std::nullopt;
}

}  // namespace

const Contents::Facts& Contents::of(const Digest& digest) {
    if (!facts_.contains(digest)) {
        facts_[digest] = read(digest);
    }
    return facts_[digest];
}

const Publications& Contents::publications(const Digest& digest) {
    if (!publications_.contains(digest)) {
        publications_[digest] = Publications::of(digest, *repository_);
    }
    return publications_[digest];
}

std::vector<Digest> Contents::closure(const Digest& digest) {
    std::vector<Digest> digests{digest};
    for (const Digest& member : of(digest).members) {
        append(digests, closure(member));
    }
    return digests;
}

std::vector<Digest> Contents::referrers(const Digest& digest) {
    std::vector<Digest> found{digest};
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const Descriptor& each :
             repository_->native_referrers(found[i]).value_or(std::vector<Descriptor>())) {
            if (!contains(found, each.digest)) {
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
        facts.built = std::max(facts.built, of(member.digest).built);
    }
    if (media_type::is_config(manifest->config().media_type)) {
        // The manifest may be a signature or an attestation, so its layers are not looked at.
        const auto config = ImageConfig::parse(
            read_all(*repository_->open_blob(manifest->config()), kMaxConfigSize));
        facts.base = labelled_base(config);
        facts.built = time_of_build(config);
    }
    return facts;
}

}  // namespace graft
