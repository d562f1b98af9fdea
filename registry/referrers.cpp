#include "registry/referrers.hpp"

#include <set>

#include "registry/media_type.hpp"
#include "registry/transfer.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::string fallback_tag(const Digest& subject) {
    return "sha256-" + subject.hex();
}

std::vector<Descriptor> listed_under_tag(const Digest& subject, Repository& repository) {
    const auto index = repository.find_manifest({.tag = fallback_tag(subject)});
    return index ? index->members() : std::vector<Descriptor>();
}

void put_referrer(const Manifest& referrer, const Descriptor& listing, const Digest& subject,
                  Repository& repository) {
    repository.put_manifest(referrer, "");
    if (repository.native_referrers(subject)) {
        return;
    }
    std::vector<Descriptor> listed = listed_under_tag(subject, repository);
    if (!contains(listed, listing.digest, &Descriptor::digest)) {
        listed.push_back(listing);
        const Json index = {
            {"schemaVersion", 2}, {"mediaType", media_type::kOciIndex}, {"manifests", listed}};
        repository.put_manifest(Manifest::parse(compact_json(index)), fallback_tag(subject));
    }
}

}  // namespace

std::vector<Descriptor> find_referrers(const Digest& subject, Repository& repository) {
    if (!repository.is_registry()) {
        return {};
    }
    // The tag may be from before the registry had the API.
    const auto native = repository.native_referrers(subject);
    return native && !native->empty() ? *native : listed_under_tag(subject, repository);
}

void attach(const Attachable& document, const Manifest& subject, Repository& repository) {
    if (repository.is_registry()) {
        attach_blobs(document.type, {repository.put_bytes(document.type, document.content)},
                     document.annotations, subject, repository);
    }
}

void attach_blobs(const std::string& type, const std::vector<Descriptor>& blobs,
                  const Annotations& annotations, const Manifest& subject, Repository& repository) {
    const Manifest referrer =
        Manifest::parse(compact_json({{"schemaVersion", 2},
                                      {"mediaType", media_type::kOciManifest},
                                      {"artifactType", type},
                                      {"config", repository.put_bytes(media_type::kOciEmpty, "{}")},
                                      {"layers", blobs},
                                      {"subject", subject.descriptor()},
                                      {"annotations", annotations}}));
    Descriptor listing = referrer.descriptor();
    listing.annotations = annotations;
    listing.artifact_type = type;
    put_referrer(referrer, listing, subject.digest(), repository);
}

std::string read_attachment(const Descriptor& referrer, Repository& repository) {
    const Manifest manifest = repository.manifest({.digest = referrer.digest});
    if (manifest.layers().size() != 1) {
        throw Error::damaged("the referrer {} does not hold one document", referrer.digest.str());
    }
    return read_all(*repository.open_blob(manifest.layers().front()), kMaxConfigSize);
}

void copy_referrers(const Manifest& subject, std::string_view skipped_type, Repository& source,
                    Repository& destination, Reporter& reporter) {
    std::vector<Digest> pending{subject.digest()};
    append(pending, transformed(subject.members(), &Descriptor::digest));
    for (std::set<Digest> seen; !pending.empty() && destination.is_registry();) {
        const Digest digest = pending.back();
        pending.pop_back();
        for (const Descriptor& listing : find_referrers(digest, source)) {
            // A tag's list can outlast what is on it.
            const auto referrer = listing.artifact_type == skipped_type
                                      ? std::nullopt
                                      : source.find_manifest({.digest = listing.digest});
            if (referrer && seen.insert(listing.digest).second) {
                constexpr std::size_t kMaxReferrers = 10'000;
                require_count_within(seen.size(), kMaxReferrers, "referrers");
                copy_contents(*referrer, source, destination, reporter);
                put_referrer(*referrer, listing, digest, destination);
                pending.push_back(listing.digest);
            }
        }
    }
}

}  // namespace graft
