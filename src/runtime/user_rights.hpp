#pragma once

#include "layers/files/accounts.hpp"
#include "support/os/file.hpp"

namespace graft {

/// Gives a process the rights of one of an image's users, where the host grants a single id.
///
/// With a single id every file has the same owner, so the kernel goes by the owner's permission
/// bits alone. Where the user's rights differ from those bits, this class changes the bits in the
/// container's throw-away layer. That would copy nearly every file if it were done for the right
/// to write, so what the user may not change is mounted read-only instead, by whole trees.
class UserRights {
public:
    /// `files` must outlive this object, and its indexes must have been read from their layers.
    UserRights(const MergedView& files, Account account);

    /// Changes the permission bits in `root`, which is a writable mount of the files.
    void apply_modes(const fs::path& root) const;

    /// The paths to mount read-only in a container that has these mounts and working directory.
    [[nodiscard]] std::vector<ImagePath> read_only_paths(const std::vector<ImagePath>& mount_points,
                                                         const ImagePath& workdir) const;

private:
    struct ModeChange {
        ImagePath path;
        std::uint32_t mode = 0;
    };

    [[nodiscard]] std::uint32_t rights_on(const Entry& entry) const;
    /// Returns whether the user can change nothing at or below this path.
    bool plan(const MergedView::Found& found, const Entry& entry);

    const MergedView* files_;
    Account account_;
    std::vector<ModeChange> modes_;
    std::vector<ImagePath> read_only_;
};

}  // namespace graft
