#include "runtime/volume_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/copy_files.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/leftovers.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kVolumeLock = "lock";

void make_volume_directory(const fs::path& files) {
    if (!path_exists(files)) {
        make_directories(files);
        fs::permissions(files, static_cast<fs::perms>(kExecutableMode));
        // A volume may hold setuid programs, which other users of the host must not reach.
        fs::permissions(files.parent_path(), fs::perms::owner_all);
    }
}

/// The files are moved in when all are there, so that a failure leaves the volume empty.
void seed(const Volume& volume, const RootedDirectory& root) {
    const fs::path parent = volume.host.parent_path();
    const FileLock lock(parent, FileLock::Mode::Exclusive);
    const Fd source = root.open(volume.target.str(), O_PATH | O_DIRECTORY);
    if (!source || !fs::is_empty(volume.host)) {
        return;
    }
    remove_leftovers_in(parent);
    const TempPath staged = TempPath::directory(parent);
    const RootedDirectory destination(staged.path());
    copy_files({.root = &root, .path = volume.target.str() + "/."},
               {.root = &destination, .path = "/"}, {.keep_owners = true});
    const Uninterruptible shield;
    for (const std::string& name : list_directory(staged.path())) {
        fs::rename(staged.path() / name, volume.host / name);
    }
    struct stat status{};
    checked(fstat(source.get(), &status), "examine", volume.target.str());
    checked(chown(volume.host.c_str(), status.st_uid, status.st_gid), "set the owner of",
            volume.host.native());
    fs::permissions(volume.host, static_cast<fs::perms>(status.st_mode & ALLPERMS));
}

}  // namespace

Strings VolumeStore::names() const {
    return filtered(list_directory_if_present(directory_), std::not_fn(is_temporary));
}

fs::path VolumeStore::path_of(const std::string& name) const {
    require_volume_name(name);
    return directory_ / name / "_data";
}

void VolumeStore::require(const std::string& name) const {
    if (!contains(names(), name)) {
        throw Error::not_found("there is no volume '{}'", name)
            .with_hint("'graft volume ls' lists them");
    }
}

void VolumeStore::create(const std::string& name) const {
    make_volume_directory(path_of(name));
}

void VolumeStore::remove(const std::string& name) const {
    if (FileLock::is_held(path_of(name).parent_path() / kVolumeLock)) {
        throw Error::bad_input("the volume {} is in use", name)
            .with_hint("wait for the check that has it");
    }
    remove_at_once(path_of(name).parent_path(), directory_);
}

std::vector<FileLock> VolumeStore::hold(const std::vector<Volume>& volumes) {
    std::vector<FileLock> locks;
    for (const Volume& volume : volumes) {
        if (volume.kind == Volume::Kind::Named) {
            locks.emplace_back(volume.host.parent_path() / kVolumeLock, FileLock::Mode::Shared);
        }
    }
    return locks;
}

void VolumeStore::place(std::vector<Volume>& volumes, const fs::path& bundle,
                        const RootedDirectory& root) const {
    for (Volume& volume : volumes) {
        if (volume.kind == Volume::Kind::Named) {
            volume.host = path_of(volume.name);
        } else if (volume.kind == Volume::Kind::Anonymous) {
            volume.host = bundle / "volumes" / Digest::of(volume.target.str()).brief() / "_data";
        } else {
            continue;
        }
        make_volume_directory(volume.host);
        if (volume.is_seeded) {
            in_context("filling the volume at " + volume.target.str(), [&] { seed(volume, root); });
        }
    }
}

}  // namespace graft
