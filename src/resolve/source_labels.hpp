#pragma once

#include <string>
#include <vector>

#include "registry/image.hpp"
#include "resolve/lock.hpp"

// The labels that say what an image was made from.
namespace graft {

/// A git commit that an image was made from.
struct SourceCommit {
    /// Where the commit is checked out in the image, or else "inputs.NAME".
    std::string path;
    /// The URL is empty for a repository on the building host.
    std::string url;
    std::string commit;
    UnixTime time = 0;
};

void from_json(const nlohmann::json& json, SourceCommit& value);
void to_json(nlohmann::json& json, const SourceCommit& value);

/// The commits that an image's labels name, those of its base among them.
std::vector<SourceCommit> labelled_commits(const ImageConfig& config);

std::optional<Digest> labelled_base(const ImageConfig& config);
/// The base by its digest. One that was not from a registry is looked for in the store.
std::optional<Location> labelled_base_location(const ImageConfig& config);

/// Adds the inputs' commits that no step checked out, such as the one a wheel was built from.
void add_input_commits(const Lock& lock, std::vector<SourceCommit>& commits);

/// The commit of the first `git` step, or else of an input, as in the image's labels. It has no
/// path or time, and is empty if the lock has no commit.
SourceCommit main_commit(const Lock& lock);

ConfigEdit source_labels(const std::optional<Location>& base_location, const Image& base,
                         const std::vector<SourceCommit>& commits);

}  // namespace graft
