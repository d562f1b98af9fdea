#include "store/store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/home.hpp"
#include "support/error.hpp"
#include "support/os/file.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Even `gc` and `rmi` have to write a little before they can free anything. So a little room is
/// held back while there is plenty, and given up when there is none.
void keep_disk_reserve(const fs::path& reserve) {
    constexpr std::size_t kReserve = 512 * kKiB;
    constexpr std::size_t kPlenty = 64;
    const FreeRoom room = free_room(reserve.parent_path());
    try {
        if (room.bytes < kReserve || room.files < 2) {
            remove_tree(reserve / "room");
            std::error_code not_empty;
            fs::remove(reserve, not_empty);
        } else if (room.bytes > kPlenty * kReserve && room.files > kPlenty &&
                   !path_exists(reserve / "room")) {
            make_directories(reserve);
            posix_fallocate(open_file(reserve / "room", O_WRONLY | O_CREAT).get(), 0, kReserve);
        }
    } catch (const Error&) {
        // Ignored: another process may be doing the same.
    }
}

/// Small files are staged beside their places, which the next job may never write to.
void remove_staged_files(const fs::path& home) {
    remove_leftovers_in(home);
    remove_leftovers_in(home / "layers");
    remove_leftovers_in(home / Store::kProfiles);
    for (const char* area : {"indexes", "files", "fetched", "containers", "spans"}) {
        std::error_code absent;
        for (const fs::directory_entry& part : fs::directory_iterator(home / area, absent)) {
            remove_leftovers_in(part.path());
        }
    }
}

TempPath fresh_scratch(const fs::path& parent, FileLock& lease) {
    if (!leftovers_in(parent).empty()) {
        remove_staged_files(parent.parent_path());
        remove_leftovers_in(parent);
    }
    // What is from before a restart, or from another host, can go if nobody else is in the store.
    lease.run_if_alone([&] {
        for (const std::string& name : list_directory(parent)) {
            try {
                if (is_temporary(name)) {
                    remove_tree(parent / name);
                }
            } catch (const Error&) {
                // Ignored: the directory is still in use.
            }
        }
    });
    keep_disk_reserve(parent.parent_path() / "reserve");
    return TempPath::directory(parent);
}

}  // namespace

Store::Store(const fs::path& home)
    : home_(prepare_home(home)),
      lease_(home_ / "lease", FileLock::Mode::Shared),
      scratch_(fresh_scratch(home_ / "tmp", lease_)),
      holds_(std::make_shared<Holds>(home_ / "holds")),
      blobs_(home_, scratch(), holds_.get()),
      catalog_(catalog_in(home_)),
      indexes_(home_ / "indexes", *holds_),
      seeks_(home_ / "indexes", scratch(), *holds_),
      trees_(home_ / "trees", *holds_),
      layers_(home_ / "layers") {}

fs::path Store::default_home() {
    if (const auto home = environment_variable("GRAFT_HOME")) {
        return *home;
    }
    if (const auto data = environment_variable("XDG_DATA_HOME")) {
        return fs::path(*data) / "graft";
    }
    if (const auto home = environment_variable("HOME")) {
        return fs::path(*home) / ".local/share/graft";
    }
    throw Error::bad_input("there is no place for the store, since HOME is not set")
        .with_hint("set GRAFT_HOME to a directory");
}

std::vector<CatalogEntry> Store::images_of_containers() const {
    std::vector<CatalogEntry> images;
    for (const fs::path& container : paths_in(containers_in(home_))) {
        append(images, catalog_of_container(container).entries());
    }
    return images;
}

void Store::leave() {
    remove_tree(scratch());
    lease_.release();
}

UnixTime Store::last_use(const fs::path& path) {
    struct stat status{};
    return stat(path.c_str(), &status) < 0 ? 0 : status.st_mtime;
}

void Store::note_use(const fs::path& path) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // it need not be there
}

}  // namespace graft
