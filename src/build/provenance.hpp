#pragma once

#include <string>
#include <vector>

#include "registry/image.hpp"
#include "support/time.hpp"

// The labels that say what an image was made from.
namespace graft {

/// A git commit that is checked out in an image.
struct SourceCommit {
    /// Where in the image.
    std::string path;
    /// Empty for a repository on the building host.
    std::string url;
    std::string commit;
    UnixTime time = 0;
};

/// The commits that an image's labels name, those of its base among them.
std::vector<SourceCommit> labelled_commits(const ImageConfig& config);

ConfigEdit provenance_labels(const std::optional<Location>& base_location, const Image& base,
                             const std::vector<SourceCommit>& commits);

}  // namespace graft
