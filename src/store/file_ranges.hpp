#pragma once

#include <mutex>

#include "store/image_files.hpp"

namespace graft {

/// Reads any part of an image's files. A layer that can be read in spans gives only the spans that
/// hold those parts. Safe to use from several threads, once `expect` has named the files.
class FileRanges : NonMovable {
public:
    /// A layer that is unpacked in the format `trees` is read from there.
    FileRanges(const ImageFiles& files, std::optional<TreeFormat> trees, Workspace& workspace);
    ~FileRanges();

    /// Any other layer is read whole, once, and only the files that were expected are kept.
    void expect(const MergedView::Found& file);
    /// The extent must lie within the file.
    [[nodiscard]] std::string read(const MergedView::Found& file, Extent extent);
    /// Names the repositories whose indexes have been taken on trust for that.
    [[nodiscard]] Strings sharers() const;

private:
    class OfLayer;
    class RecentSpans;

    OfLayer& layer_with(const MergedView::Found& file);

    const ImageFiles* files_;
    std::optional<TreeFormat> trees_;
    Workspace* workspace_;
    std::mutex mutex_;
    std::map<const LayerFiles*, std::unique_ptr<OfLayer>> layers_;
};

}  // namespace graft
