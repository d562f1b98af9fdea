#include "containers/container.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "containers/pause.hpp"
#include "runtime/network/private_network.hpp"
#include "support/os/leftovers.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kRecordFile = "container.json";
constexpr const char* kProcessFile = "process";
constexpr const char* kExitFile = "exit";
constexpr const char* kCreatorFile = "maker";
constexpr const char* kLockFile = "lock";
constexpr const char* kStartLockFile = "starting";

std::vector<fs::path> directories_in(const fs::path& home) {
    return paths_in(fs::absolute(Store::containers_in(home)));
}

/// The short id is the container's host name, which a resolver takes for an address if it is a
/// number.
std::string fresh_id() {
    std::string id = random_hex(32);
    while (std::ranges::all_of(id.substr(0, kShortId), is_digit)) {
        id = random_hex(32);
    }
    return id;
}

bool is_whole(const fs::path& directory) {
    return is_lower_hex(directory.filename().native()) && path_exists(directory / kRecordFile);
}

int status_in(std::string_view text) {
    constexpr int kUnknown = 255;
    return static_cast<int>(parse_unsigned(text).value_or(kUnknown));
}

std::optional<UnixTime> time_of_writing(const fs::path& file) {
    struct stat status{};
    return stat(file.c_str(), &status) == 0 ? std::optional(status.st_mtime) : std::nullopt;
}

/// Whether a container that never ran, or was to be removed at its end, has nobody in charge.
bool is_abandoned(const Container& container) {
    const fs::path& directory = container.directory();
    // The order matters, since a creator ends only after its supervisor has taken the lock.
    const bool creator_has_ended =
        has_ended(read_file_if_present(directory / kCreatorFile).value_or(""));
    if (FileLock::is_held(directory / kLockFile)) {
        return false;
    }
    return path_exists(directory / kProcessFile)
               ? container.record().auto_remove && !container.process()
               : creator_has_ended;
}

}  // namespace

Container::Container(fs::path directory)
    : directory_(std::move(directory)),
      record_(ContainerRecord::parse(read_file(directory_ / kRecordFile),
                                     (directory_ / kRecordFile).native())) {}

std::vector<Container> Container::list(const fs::path& home) {
    std::vector<Container> containers;
    for (const fs::path& directory : directories_in(home)) {
        try {
            if (is_whole(directory)) {
                containers.emplace_back(directory);
            }
        } catch (const Error&) {
            if (is_whole(directory)) {  // otherwise the container has just been removed
                throw;
            }
        }
    }
    std::ranges::sort(containers, std::greater(), [](const Container& each) {
        return std::pair(each.record().created, each.id());
    });
    return containers;
}

std::optional<Container> Container::find_named(const fs::path& home, std::string_view name) {
    const std::vector<Container> all = list(home);
    return find_by(all, name, [](const Container& each) { return each.record().name; });
}

Container Container::find(const fs::path& home, const std::string& name) {
    if (auto named = find_named(home, name)) {
        return *std::move(named);
    }
    std::vector<Container> matches = list(home);
    std::erase_if(matches, [&](const Container& each) {
        return name.empty() || !each.id().starts_with(name);
    });
    if (matches.size() != 1) {
        throw Error::not_found("{} '{}'",
                               matches.empty() ? "there is no container"
                                               : "several containers have an id that starts with",
                               name)
            .with_hint("'graft ps -a' lists them");
    }
    return matches.front();
}

void Container::require_free_name(const fs::path& home, const std::string& name) {
    if (!name.empty() && (!is_alphanumeric(name.front()) || !is_word(name, "_.-"))) {
        throw Error::bad_input("'{}' is not a container's name", name)
            .with_hint("use letters, digits, '_', '.' and '-'");
    }
    if (const auto other = find_named(home, name)) {
        throw Error::bad_input("the name '{}' is in use by the container {}", name,
                               other->short_id())
            .with_hint("choose another, or run 'graft rm -f {}'", name);
    }
}

Container Container::create(ContainerRecord record, const Image& image, const Store& store) {
    const fs::path parent = Store::containers_in(store.home());
    // Containers hold setuid programs and secrets, which other users of the host must not reach.
    if (mkdir(parent.c_str(), 0700) < 0 && errno != EEXIST) {
        throw_system_error("create", parent.native());
    }
    const std::string id = fresh_id();
    if (record.name.empty()) {
        record.name = "graft-" + id.substr(0, kShortId);
    }
    const TempPath staged = TempPath::directory(store.scratch());
    Store::catalog_of_container(staged.path())
        .add(take_into_store(image, RepositoryName::parse("container"), store));
    if (!record.auto_remove) {
        store.blobs().sync(image.manifest);  // without it, the user's edits could not be mounted
    }
    replace_file(staged.path() / kRecordFile, record.str(), Durability::Synced);

    write_file(staged.path() / kCreatorFile, process_mark());
    clear_remains(store.home());
    const FileLock names(parent, FileLock::Mode::Exclusive);
    require_free_name(store.home(), record.name);
    staged.rename_to(parent / id);
    return Container(parent / id);
}

void Container::clear_remains(const fs::path& home) {
    for (const fs::path& directory : directories_in(home)) {
        try {
            if (is_temporary(directory)) {
                remove_tree(directory);
            } else if (is_whole(directory)) {
                const Container container(directory);
                resume_if_left_paused(container);
                if (is_abandoned(container)) {
                    container.erase();
                }
            }
        } catch (const Error&) {
            // Ignored: the directory is being removed, or is not ours to remove.
        }
    }
}

std::string Container::short_id() const {
    return id().substr(0, kShortId);
}

CatalogEntry Container::image_entry() const {
    const std::vector<CatalogEntry> entries = Store::catalog_of_container(directory_).entries();
    if (entries.empty()) {
        throw Error::damaged("the container {} has lost its image", record_.name);
    }
    return entries.front();
}

void Container::update(ContainerRecord record) {
    record_ = std::move(record);
    replace_file(directory_ / kRecordFile, record_.str(), Durability::Synced);
}

std::optional<HostProcess> Container::process() const {
    return HostProcess::find(last_start());
}

std::optional<int> Container::exit_status() const {
    if (!path_exists(directory_ / kProcessFile) || process()) {
        return std::nullopt;
    }
    return status_in(read_file_if_present(directory_ / kExitFile).value_or(""));
}

std::optional<UnixTime> Container::started() const {
    return time_of_writing(directory_ / kProcessFile);
}

std::optional<UnixTime> Container::ended() const {
    return exit_status() ? time_of_writing(directory_ / kExitFile) : std::nullopt;
}

void Container::note_start(const HostProcess& process) const {
    remove_tree(directory_ / kExitFile);
    replace_file(directory_ / kProcessFile, process.identity(),
                 record_.auto_remove ? Durability::Cache : Durability::Synced);
}

void Container::note_exit(int status) const {
    write_file(directory_ / kExitFile, std::to_string(status));  // in place, for those who wait
}

std::string Container::last_start() const {
    return read_file_if_present(directory_ / kProcessFile).value_or("");
}

FileLock Container::lock_start() const {
    return {directory_ / kStartLockFile, FileLock::Mode::Exclusive};
}

FileLock Container::lock() const {
    return {directory_ / kLockFile, FileLock::Mode::Exclusive};
}

void Container::await_clean_up() const {
    // If the supervisor was killed, the network ends by itself, a moment after the container.
    const auto is_busy = [&] {
        return FileLock::is_held(directory_ / kLockFile) || PrivateNetwork::is_up(directory_);
    };
    // The wait is limited, since the supervisor may be suspended or blocked on its output.
    for (int pauses = 300; pauses > 0 && is_busy(); --pauses) {
        cancellable_sleep(std::chrono::milliseconds(10));
    }
}

void Container::stop_layer_server() const {
    try {
        if (const auto watch = ServerWatch::find(directory_)) {
            watch->stop_server();
        }
    } catch (const Error&) {
        // Ignored: a server also ends by itself once the directory has gone.
    }
}

void Container::erase() const {
    stop_layer_server();
    Runc(directory_).remove();
    remove_at_once(directory_, directory_.parent_path());
}

ExitWatch::ExitWatch(Container container) : container_(std::move(container)) {
    const FileLock no_start = container_.lock_start();
    process_ = container_.process();
    status_ = open_file(container_.directory() / kExitFile, O_RDONLY | O_CREAT);
}

int ExitWatch::await() const {
    while (process_ && !process_->ends_within(std::chrono::hours(1))) {
    }
    container_.await_clean_up();
    return status_in(read_file(path_of_descriptor(status_)));
}

}  // namespace graft
