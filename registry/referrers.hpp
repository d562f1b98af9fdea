#pragma once

#include "registry/repository.hpp"
#include "support/progress.hpp"

// A referrer is a manifest about another manifest. Only registries have referrers, and one without
// the referrers API lists them under the tag `sha256-HEX`.
namespace graft {

std::vector<Descriptor> find_referrers(const Digest& subject, Repository& repository);

struct Attachable {
    /// The media type of `content`.
    std::string type;
    std::string content;
    Annotations annotations;
};

void attach(const Attachable& document, const Manifest& subject, Repository& repository);
/// Attaches blobs that the repository has already.
void attach_blobs(const std::string& type, const std::vector<Descriptor>& blobs,
                  const Annotations& annotations, const Manifest& subject, Repository& repository);

std::string read_attachment(const Descriptor& referrer, Repository& repository);

/// Copies the referrers of `subject` and of its members, and their own referrers in turn, but for
/// those of the `skipped_type`.
void copy_referrers(const Manifest& subject, std::string_view skipped_type, Repository& source,
                    Repository& destination, Reporter& reporter);

}  // namespace graft
