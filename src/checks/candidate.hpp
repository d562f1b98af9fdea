#pragma once

#include "resolve/build_record.hpp"
#include "resolve/source_labels.hpp"
#include "store/shared_indexes.hpp"

namespace graft {

/// The tags that an image is to get, and what their rules go by.
struct PendingTags {
    Strings fixed;
    Strings floating;
    std::vector<SourceCommit> commits;
    /// When the image's `publish` started. That orders the images which their commits do not.
    UnixMilliseconds started = 0;
    /// Whether that time is to be stored beside the floating tags.
    bool is_recorded = true;

    [[nodiscard]] Strings all() const;
    [[nodiscard]] PendingTags only_fixed() const;
};

/// An image that has no tags yet, and all that is needed to check it and then tag it.
struct Candidate {
    Place destination;
    Digest digest;
    /// The image's working directory, for `--here`.
    std::string workdir;
    std::optional<BuildRecord> record;
    PendingTags tags;
    Suite suite;
    /// The shared indexes that the build took on trust.
    IndexDigests trusted_indexes;

    static Candidate load(const fs::path& file);
    /// Whether the JSON file is a stage rather than a result.
    static bool is_in(const fs::path& file);

    /// Throws if the image was built from an index that differs from its layer.
    void require_true_indexes(const Image& image, Workspace& workspace) const;

    [[nodiscard]] Location location() const {
        return {.place = destination, .selector = {.digest = digest}};
    }
};

void to_json(nlohmann::json& json, const Candidate& candidate);

/// A place as results and output name it: the store's images go by their plain names.
std::string display_name(const Place& place);

}  // namespace graft
