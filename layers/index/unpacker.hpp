#pragma once

#include <string>

#include "layers/files/entry.hpp"
#include "layers/files/image_path.hpp"
#include "support/stream.hpp"
#include "support/types.hpp"

namespace graft {

/// How unpacked layers look on disk, which depends on the namespace that will mount them.
struct TreeFormat {
    /// Names the user and group id mapping. Trees are never shared between mappings.
    std::string id_mapping;
    /// The extended attribute that makes a directory opaque.
    std::string opaque_xattr;
    /// Ids from here up cannot be stored, and root's stands in for them.
    std::uint32_t id_limit = UINT32_MAX;
    /// If false, empty files stand in for device nodes.
    bool has_devices = true;

    [[nodiscard]] std::uint32_t storable(std::uint32_t id) const { return id < id_limit ? id : 0; }
};

/// Writes one layer into an empty directory, as a lower directory for overlayfs. It never follows
/// a link, so nothing lands outside. A path's parent must have been made, and the path be free.
class Unpacker {
public:
    Unpacker(const fs::path& root, TreeFormat format);

    void make_directory(const ImagePath& path);
    /// Gives a directory its attributes, once all is in it.
    void finish_directory(const ImagePath& path, const Entry& entry);
    /// Makes anything but a directory or a hard link.
    void make_file(const ImagePath& path, const Entry& entry, Source& content);
    void make_hard_link(const ImagePath& path, const ImagePath& target);
    void remove(const ImagePath& path);

private:
    [[nodiscard]] Fd open_directory(const ImagePath& path) const;
    /// The descriptor of the path's parent, valid until the next call.
    int parent_of(const ImagePath& path);
    /// A host path to the same place, for calls that take no descriptor.
    std::string host_path(const ImagePath& path);
    void set_attributes(const ImagePath& path, const Entry& entry);

    Fd root_;
    TreeFormat format_;
    ImagePath open_path_;
    Fd open_fd_;
};

}  // namespace graft
