#pragma once

#include "publish/tags/image_order.hpp"
#include "publish/tags/tag_record.hpp"

namespace graft {

/// An image that has a floating tag, or wants it.
struct TagClaim {
    Digest image;
    std::vector<SourceCommit> commits;
    std::optional<UnixMilliseconds> started;
    /// Only our own claim has its `digest_of_inputs`.
    Digest inputs;
};

/// Leaves a floating tag on the newest image that wants it: by their commits, and where those do
/// not tell, by when their publishes started. An image that was rolled back loses to any other.
///
/// Registries have no conditional write, so one publish can overwrite another's tag unawares. Each
/// therefore writes the tag, reads the tag's record, and only then writes the record. Whichever
/// finishes last has seen the other, and gives the tag back if the other is newer.
class FloatingTag {
public:
    /// Looks at the tag and writes nothing. Throws if its image cannot be read.
    FloatingTag(std::string name, TagClaim ours, bool is_recorded, const CommitUrls& urls,
                RepositoryPtr repository, Workspace& workspace);

    /// Returns whether the tag now names `ours`, and warns if it does not.
    bool settle(const Image& ours, bool renews_record);

    /// Before `settle`: whether the tag names our image already.
    [[nodiscard]] bool is_ours() const { return holder_ == ours_.image; }
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    void look();
    [[nodiscard]] TagClaim claim_of(const Digest& image) const;
    [[nodiscard]] bool is_barred(const Digest& image) const {
        return contains(stored_.barred, image) ||
               (image == ours_.image && contains(stored_.barred, ours_.inputs));
    }
    /// Takes the image for the newest if it is newer. Returns whether the two could be ordered.
    bool consider(const Digest& image);
    /// Returns whether a record was written.
    bool update_record();

    std::string name_;
    TagClaim ours_;
    bool is_recorded_;
    const CommitUrls* urls_;
    RepositoryPtr repository_;
    Workspace* workspace_;
    TagRecordSlot slot_;

    TagClaim newest_;
    std::string why_newer_;
    std::optional<Digest> holder_;
    std::optional<Digest> first_holder_;
    /// The record as it was last read, whatever its time.
    TagRecord stored_;
    std::optional<TagRecord> record_;
    /// The record from before our write. It counts only for the image that had the tag then, since
    /// somebody may have moved the tag by hand.
    std::optional<TagRecord> first_record_;
};

}  // namespace graft
