#pragma once

#include "containers/record.hpp"
#include "runtime/root_filesystem.hpp"

namespace graft {

/// Docker shows this many digits of an id.
inline constexpr std::size_t kShortId = 12;

/// A directory under the store's `containers/`, which is also the container's bundle. Using one
/// takes no lease on the store, so a container that runs for weeks holds up no `gc`.
class Container {
public:
    explicit Container(fs::path directory);

    /// Lists the newest container first.
    static std::vector<Container> list(const fs::path& home);
    static std::optional<Container> find_named(const fs::path& home, std::string_view name);
    /// Finds a container by its name or by the start of its id.
    static Container find(const fs::path& home, const std::string& name);

    /// Throws if the name is taken or invalid. An empty name is accepted.
    static void require_free_name(const fs::path& home, const std::string& name);
    /// A record without a name gets one. The container holds the image against `gc` and `rmi`.
    static Container create(ContainerRecord record, const Image& image, const Store& store);
    /// Clears up after killed processes: what they left half made, half removed or frozen.
    static void clear_remains(const fs::path& home);

    [[nodiscard]] std::string id() const { return directory_.filename(); }
    [[nodiscard]] std::string short_id() const;
    [[nodiscard]] const fs::path& directory() const { return directory_; }
    [[nodiscard]] const ContainerRecord& record() const { return record_; }
    [[nodiscard]] WritableLayer changes() const {
        return {.directory = directory_, .is_throw_away = record_.auto_remove};
    }
    [[nodiscard]] fs::path log() const { return directory_ / "log"; }
    [[nodiscard]] CatalogEntry image_entry() const;
    [[nodiscard]] Image image(Workspace& workspace) const { return workspace.load(image_entry()); }
    void update(ContainerRecord record);

    /// Finds the container's first process, while that runs.
    [[nodiscard]] std::optional<HostProcess> process() const;
    /// Only a container that has ended has a status, which is 255 if nobody saw it end.
    [[nodiscard]] std::optional<int> exit_status() const;
    /// When the container was last started, and when it ended after that.
    [[nodiscard]] std::optional<UnixTime> started() const;
    [[nodiscard]] std::optional<UnixTime> ended() const;
    void note_start(const HostProcess& process) const;
    void note_exit(int status) const;

    /// Returns text that changes with each start.
    [[nodiscard]] std::string last_start() const;
    /// Keeps others from starting the container. Hold it to start one, or to mount its files.
    [[nodiscard]] FileLock lock_start() const;
    /// This lock is held from before the files are mounted until the container has been cleared up.
    [[nodiscard]] FileLock lock() const;
    /// Waits for the supervisor to record that the first process has ended, and for its ports.
    void await_clean_up() const;
    /// A server outlives a stopped container while it fills its layers in.
    void stop_layer_server() const;
    /// The container must not be running.
    void erase() const;

private:
    fs::path directory_;
    ContainerRecord record_;
};

/// Learns a container's exit status, even if the container is removed at its end.
class ExitWatch {
public:
    /// Waits while the container is being started.
    explicit ExitWatch(Container container);

    [[nodiscard]] int await() const;

private:
    Container container_;
    std::optional<HostProcess> process_;
    Fd status_;
};

}  // namespace graft
