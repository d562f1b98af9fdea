#pragma once

#include <map>
#include <set>
#include <vector>

#include "publish/tags/publication.hpp"
#include "registry/repository.hpp"
#include "support/time.hpp"

namespace graft {

/// What a repository's manifests say. Each is read once, since Docker Hub counts that as a pull.
class Contents {
public:
    struct Facts {
        std::vector<Digest> members;
        /// The manifest of the image that this one was built on.
        std::optional<Digest> base;
        /// The time of the build, which graft's own images do not record.
        std::optional<UnixTime> built;
    };

    explicit Contents(RepositoryPtr repository) : repository_(std::move(repository)) {}

    const Facts& of(const Digest& digest);
    const Publications& publications(const Digest& digest);
    /// A manifest, followed by all that it lists.
    std::vector<Digest> closure(const Digest& digest);
    /// The manifest's referrers, and theirs in turn, as the registry's referrers API lists them.
    std::vector<Digest> referrers(const Digest& digest);
    /// The manifest's closure, and the base of each image in it.
    std::set<Digest> needed_by(const Digest& digest);

private:
    Facts read(const Digest& digest);

    RepositoryPtr repository_;
    std::map<Digest, Facts> facts_;
    std::map<Digest, Publications> publications_;
};

}  // namespace graft
