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
        /// When it was built. An image of graft's does not tell: its time follows from its inputs.
        std::optional<UnixTime> built;
    };

    explicit Contents(RepositoryPtr repository) : repository_(std::move(repository)) {}

    const Facts& of(const Digest& digest);
    const Publications& publications(const Digest& digest);
    /// A manifest, followed by all that it lists.
    std::vector<Digest> closure(const Digest& digest);
    /// Those that the registry's referrers API lists for a manifest, and for them in turn.
    std::vector<Digest> referrers(const Digest& digest);
    /// A closure, and the bases of all in it.
    std::set<Digest> needed_by(const Digest& digest);

private:
    Facts read(const Digest& digest);

    RepositoryPtr repository_;
    std::map<Digest, Facts> facts_;
    std::map<Digest, Publications> publications_;
};

}  // namespace graft
