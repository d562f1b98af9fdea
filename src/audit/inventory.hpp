#pragma once

#include "audit/binary.hpp"
#include "store/file_ranges.hpp"

namespace graft {

using Binaries = std::vector<const Binary*>;

/// The files of an image that an audit looks at. Making the list reads none of them.
class Inventory : NonMovable {
public:
    /// `earlier` may be null. A file that its image has too is read only once, for both.
    Inventory(MergedView view, FileRanges& ranges, const Inventory* earlier);

    [[nodiscard]] const MergedView& view() const { return view_; }
    /// Libraries and programs, in the order of their paths.
    [[nodiscard]] const Binaries& binaries() const { return binaries_; }
    /// The compilers' `oclc_isa_version_*.bc`, and the kpack archives.
    [[nodiscard]] const std::vector<ImagePath>& device_libraries() const {
        return device_libraries_;
    }
    [[nodiscard]] const std::vector<ImagePath>& kpack_archives() const { return kpack_archives_; }

    [[nodiscard]] bool has_rocm_library() const;

    /// Both follow links, and give nothing unless the path is a regular file.
    [[nodiscard]] const Binary* binary_at(const ImagePath& path) const;
    [[nodiscard]] std::optional<FilePart> open(const ImagePath& path) const;
    /// Follows `path` from `directory` as the kernel does, so ".." comes after any link. A loop of
    /// links leads to the root.
    [[nodiscard]] ImagePath resolve(const ImagePath& directory, std::string_view path) const;

    /// Whether both images have the very same file at the path, or both have none.
    [[nodiscard]] bool shares(const ImagePath& path, const Inventory& other) const;
    [[nodiscard]] const std::vector<ImagePath>& links() const { return links_; }
    /// The paths of the binaries, and of the links that are named as libraries.
    [[nodiscard]] const std::vector<ImagePath>& loadable_paths() const { return loadable_paths_; }

private:
    void take(const MergedView::Found& file, const Entry& entry, const Inventory* earlier);
    [[nodiscard]] std::optional<MergedView::Found> find_file(const ImagePath& path) const;
    [[nodiscard]] FilePart part_of(const MergedView::Found& file) const;

    MergedView view_;
    FileRanges* ranges_;
    Binaries binaries_;
    std::vector<ImagePath> loadable_paths_;
    std::vector<ImagePath> links_;
    std::vector<ImagePath> device_libraries_;
    std::vector<ImagePath> kpack_archives_;
    mutable std::mutex mutex_;
    /// The loader can ask for a file of any name, which then joins these.
    mutable std::map<ImagePath, std::shared_ptr<const Binary>> by_path_;
};

}  // namespace graft
