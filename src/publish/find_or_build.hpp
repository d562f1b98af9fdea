#pragma once

#include "publish/publish.hpp"
#include "publish/uploads.hpp"

namespace graft {

/// What the parts of one publish share.
struct PublishJob {
    PublishJob(const ResolvedRecipe& recipe, const PublishOptions& given, Workspace& opened);

    const PinnedRecipe* pinned;
    const PublishOptions* options;
    Workspace* workspace;
    /// The files that its checks mount are pinned by their contents.
    Suite suite;
    /// The recipe's tags, or those that were given in their place.
    PendingTags tags;
    ResultsDirectory results;
    RepositoryPtr destination;
    /// The key under which a verdict on this host holds again. Absent if the checks must always
    /// run.
    std::optional<Digest> verdict_key;
};

/// The image that a publish is about.
struct CandidateImage {
    Candidate candidate;
    Image image;
    /// Whether the destination had this digest already.
    bool is_unchanged = false;
    /// The uploads that began during the build. Null if the image was found at the destination.
    std::unique_ptr<Uploads> uploads;
    /// The rows of an earlier verdict that spares the image its checks.
    std::optional<std::vector<CheckResult>> standing_pass;

    [[nodiscard]] bool was_found() const { return uploads == nullptr; }
    /// Returns when the destination has all of the image's blobs.
    void finish_uploads(const PublishJob& job) const;
};

enum class ChecksRun : std::uint8_t { Here, Later };

/// Takes the destination's image if a build is sure to give it again, and builds one otherwise.
/// Throws if a fixed tag names another image.
CandidateImage find_or_build(const PublishJob& job, ChecksRun checks);

}  // namespace graft
