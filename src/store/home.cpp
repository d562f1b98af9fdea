#include "store/home.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::string_view kStoreFormat = "1";
constexpr std::array kDirectories{"blobs",    "bundles", "containers", "fetched",  "files",
                                  "floating", "indexes", "layers",     "profiles", "reserve",
                                  "spans",    "tmp",     "trees",      "volumes",  "caches"};

bool is_in_an_empty_directory(const std::string& name) {
    return name == "lost+found" || is_temporary(name);
}

bool is_of_a_store(const std::string& name) {
    return is_in_an_empty_directory(name) || contains(kDirectories, name) ||
           is_one_of(name, {"claims", "format", "holds", "images.json", "lease"});
}

bool is_ours(const fs::path& directory) {
    struct stat status{};
    checked(stat(directory.c_str(), &status), "examine", directory.native());
    return status.st_uid == geteuid();
}

void close_to_others(const fs::path& directory) {
    const auto mode = static_cast<mode_t>(fs::status(directory).permissions());
    if ((mode & (S_IRWXG | S_IRWXO)) != 0 && chmod(directory.c_str(), mode & S_IRWXU) < 0) {
        throw Error::bad_input(
            "cannot close {} to other users, who could read every image and secret in it",
            directory.native())
            .with_hint("set GRAFT_HOME to a directory that you own");
    }
}

void require_store_or_nothing(const fs::path& home, const Strings& names,
                              const std::optional<std::string>& format) {
    if (format && trim(*format) != kStoreFormat) {
        throw Error::failed("{} has format {}, and this graft knows format {}", home.native(),
                            trim(*format), kStoreFormat)
            .with_hint("use a newer graft, or set GRAFT_HOME to another directory");
    }
    if (!format && !std::ranges::all_of(names, is_in_an_empty_directory)) {
        throw Error::bad_input("{} is no store, and has other files: {}", home.native(),
                               list_briefly(names))
            .with_hint("set GRAFT_HOME to a directory that is new or empty");
    }
}

}  // namespace

fs::path prepare_home(const fs::path& home) {
    return in_context("opening the store (GRAFT_HOME)", [&] {
        make_directories(home);
        // The listing comes first, since another process writes the format before anything else.
        const Strings names = list_directory(home);
        const auto format = read_file_if_present(home / "format");
        require_store_or_nothing(home, names, format);
        if (std::ranges::all_of(names, is_of_a_store) && is_ours(home)) {
            close_to_others(home);
        } else {  // the directory is not the store's alone, so it keeps its mode
            for (const char* name : kDirectories) {
                make_directories(home / name);
                close_to_others(home / name);
            }
        }
        if (!format) {
            replace_file(home / "format", fmt::format("{}\n", kStoreFormat), Durability::Synced);
        }
        make_directories(home / "blobs" / "sha256");
        make_directories(home / "tmp");
        return fs::absolute(home);
    });
}

std::optional<Digest> digest_of_entry(const fs::path& entry) {
    return is_one_of(entry.extension().native(), {"", ".partial", ".shared"})
               ? Digest::try_parse_hex(entry.stem().native())
               : std::nullopt;
}

}  // namespace graft
