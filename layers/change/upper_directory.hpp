#pragma once

#include "layers/change/change_set.hpp"
#include "layers/index/unpacker.hpp"

namespace graft {

/// Where overlayfs has put what a container changed.
struct UpperDirectory {
    fs::path path;
    TreeFormat format;
    /// The runtime makes any mount point that the image lacks, which is no change of the user's.
    std::vector<ImagePath> mount_points;
    /// The user that the container ran as, which a format with a single id cannot store.
    Owner user;
};

/// The changes as a layer. An owner that the format cannot store comes from `lower`; with a single
/// id, a new file is the user's or, if that is root, its directory's owner's. Sockets are left out.
LayerMembers read_upper_directory(const UpperDirectory& upper, const MergedView& lower);

}  // namespace graft
