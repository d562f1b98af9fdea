#pragma once

#include "runtime/rooted_directory.hpp"
#include "runtime/volume.hpp"
#include "store/store.hpp"
#include "support/os/atomic_file.hpp"

namespace graft {

/// The named volumes of a store. They hold users' files, so `gc` never touches them.
class VolumeStore {
public:
    explicit VolumeStore(const fs::path& home)
        : directory_(Store::volumes_in(fs::absolute(home))) {}

    [[nodiscard]] Strings names() const;
    /// Where the volume's files are, whether it exists or not.
    [[nodiscard]] fs::path path_of(const std::string& name) const;
    /// Throws if there is no such volume.
    void require(const std::string& name) const;
    void create(const std::string& name) const;
    /// Throws if a check holds the volume.
    void remove(const std::string& name) const;
    /// Keeps the named ones among `volumes` from being removed, for a container that has no record.
    [[nodiscard]] static std::vector<FileLock> hold(const std::vector<Volume>& volumes);

    /// Gives each named or anonymous volume its directory, and an empty one the files that `root`
    /// has at its target. The anonymous ones go into `bundle`.
    void place(std::vector<Volume>& volumes, const fs::path& bundle,
               const RootedDirectory& root) const;

private:
    fs::path directory_;
};

}  // namespace graft
