#pragma once

#include "registry/repository.hpp"
#include "support/progress.hpp"

// Manifests that say something about another one. A registry without the referrers API gets the
// list of them under the tag `sha256-HEX`. Other places than registries have none.
namespace graft {

std::vector<Descriptor> find_referrers(const Digest& subject, Repository& repository);

struct Attachable {
    /// The media type of `content`.
    std::string type;
    std::string content;
    Annotations annotations;
};

void attach(const Attachable& document, const Manifest& subject, Repository& repository);
std::string read_attachment(const Descriptor& referrer, Repository& repository);

/// Those of a manifest that both have, of its members, and of the referrers themselves.
void copy_referrers(const Manifest& subject, Repository& source, Repository& destination,
                    Reporter& reporter);

}  // namespace graft
