#pragma once

#include "lazy/server_watch.hpp"
#include "support/progress.hpp"

namespace graft {

/// A mount of lazy layers, and the process that serves it. That process ends with this object,
/// unless the container is a lasting one.
class LayerServer : NonMovable {
public:
    /// Throws if the mount or the server cannot be set up. What the server has fetched is added to
    /// `totals` when this object ends.
    LayerServer(ServerFiles files, const ServerPlan& plan, const Store& store, Totals& totals);
    ~LayerServer();

    /// The directory of the layer at this position in the plan.
    [[nodiscard]] fs::path directory_of(std::size_t layer) const {
        return files_.mount_point() / std::to_string(layer);
    }
    [[nodiscard]] const ServerWatch& watch() const { return *watch_; }
    /// The repositories whose indexes are taken on trust.
    [[nodiscard]] const Strings& sharers() const { return sharers_; }

    /// Returns once the plan's profile has been fetched, or the server has a fault.
    void await_prefetch() const;
    /// Ends the server, and returns what the container read.
    std::optional<AccessProfile> finish() const;

private:
    void start(const Fd& device, const Store& store);
    void clear_up() noexcept;

    ServerFiles files_;
    Totals* totals_;
    bool is_lasting_;
    Strings sharers_;
    std::optional<HostProcess> process_;
    std::unique_ptr<ServerWatch> watch_;
};

}  // namespace graft
