#pragma once

#include "registry/image.hpp"
#include "store/workspace.hpp"

namespace graft {

/// Which image graft last gave a floating tag, and when the `publish` behind that started. An
/// image cannot carry the time itself, since its digest must follow from its inputs.
struct TagRecord {
    Digest image;
    UnixMilliseconds started = 0;

    /// The images that had the tag before, the latest first.
    std::vector<Digest> earlier;
    /// The images that a rollback took the tag from, and the `digest_of_inputs` of each.
    std::vector<Digest> barred;

    /// The record once the tag has gone from `holder` to `next`, which is then no longer barred.
    [[nodiscard]] TagRecord after_move(const std::optional<Digest>& holder, const Digest& next,
                                       UnixMilliseconds time) const;

    bool operator==(const TagRecord&) const = default;
};

/// Names what an image was built from, since a build with commands gives another digest each time.
/// For an image that graft did not build, this is its own digest.
Digest digest_of_inputs(const Image& image);

/// The place of one floating tag's record. In a registry it is a small manifest under the tag
/// `sha256-HEX`, where HEX is the hash of the floating tag's name: tools know tags of that form to
/// be no images. For a layout or a local name it is a file in the store.
class TagRecordSlot {
public:
    TagRecordSlot(const std::string& tag, RepositoryPtr repository, const Store& store);

    /// Returns nothing if there is no record, or if it is damaged.
    [[nodiscard]] std::optional<TagRecord> read() const;
    void write(const TagRecord& record) const;
    /// Returns whether the record was written. The tag has moved by then, so a refusal is a
    /// warning.
    bool try_write(const TagRecord& record, Reporter& reporter) const;

    /// The directory of the records that are files.
    static fs::path directory_in(const Store& store);

private:
    RepositoryPtr repository_;
    std::string tag_;
    /// Empty for a registry.
    fs::path file_;
};

}  // namespace graft
