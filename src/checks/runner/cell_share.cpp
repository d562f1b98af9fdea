#include "checks/runner/cell_share.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <mutex>

#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// A socket's abstract name belongs to its network namespace, just as the ports do that two cells
/// would quarrel over. It is free again once its process has ended.
Fd await_turn_on_hosts_network(const std::string& who, Reporter& reporter) {
    constexpr std::string_view kName = "graft-cell-on-host-network";
    sockaddr_un address{.sun_family = AF_UNIX};
    std::ranges::copy(kName, std::next(std::begin(address.sun_path)));
    Fd turn(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make", "a socket"));
    std::shared_ptr<Activity> waiting;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): the socket API asks for it
    while (bind(turn.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0) {
        if (errno != EADDRINUSE) {
            throw_system_error("take a turn on", "the host's network");
        }
        if (!waiting) {
            const std::string text = who + ": waiting for another cell on the host's network";
            reporter.note(text);
            waiting = reporter.begin(text, 0);
        }
        cancellable_sleep(kWaitSlice);
    }
    return turn;
}

void require_enough_gpus(const Check& cell, std::size_t there_are) {
    if (cell.gpus > there_are) {
        throw Error::not_found("it wants {} GPUs, and can have {} on this machine", cell.gpus,
                               there_are)
            .with_hint(
                "run it on a larger machine, or lower 'gpus'; --gpus in container.options narrows the choice");
    }
}

/// A GPU that a `--device` flag names is left out too, unless it is one of `own`.
DeviceSet devices_with_only(const std::vector<MachineGpu>& own, const std::vector<MachineGpu>& pool,
                            ContainerOptions options) {
    options.gpus = {.ids = transformed(own, &MachineGpu::id)};
    DeviceSet devices = find_devices(options);
    std::erase_if(devices.nodes, [&](const DeviceNode& node) {
        const auto is_node = [&](const MachineGpu& gpu) { return node.is(gpu.node); };
        return std::ranges::any_of(pool, is_node) && std::ranges::none_of(own, is_node);
    });
    return devices;
}

}  // namespace

ContainerOptions options_for(const ContainerSettings& container, bool needs_gpu) {
    ContainerOptions options = container.options;
    if (needs_gpu && !options.gpus) {
        options.gpus.emplace();
    }
    return options;
}

CellShare::CellShare(const Check& cell, const ContainerSettings& container, Setting setting,
                     Reporter& reporter) {
    const bool is_here = setting == Setting::Here;
    const ContainerOptions options =
        is_here ? ContainerOptions() : options_for(container, cell.gpu);
    devices_ = find_devices(options);
    const std::vector<MachineGpu> pool =
        is_here && cell.gpu ? list_machine_gpus() : gpus_within(devices_, options);

    require_enough_gpus(cell, pool.size());
    if (cell.gpus > 0 && cell.gpus < pool.size() && options.privileged) {
        throw Error::bad_input("it wants {} GPUs, and --privileged gives it all {}", cell.gpus,
                               pool.size())
            .with_hint("leave --privileged out of container.options");
    }
    const std::string who = "check " + cell.label();
    if (options.network == Network::Host) {
        network_turn_ = await_turn_on_hosts_network(who, reporter);
    }
    if (pool.empty()) {
        return;
    }
    // A JUnit file can hold measurements that the recipe does not show.
    const bool measures = cell.is_smoke || !cell.metrics.empty() || !cell.junit.empty();
    const auto use = cell.gpus > 0 || measures || setting == Setting::SideBySide
                         ? GpuReservation::Use::Alone
                         : GpuReservation::Use::Shared;
    {
        // This process's cells wait in line, so that small ones cannot starve a large one.
        static std::mutex line;
        const std::scoped_lock first_in_line(line);
        reservation_ =
            GpuReservation(pool, cell.gpus > 0 ? cell.gpus : pool.size(), use, who, &reporter);
    }
    if (cell.gpus > 0 && !is_here) {
        devices_ = devices_with_only(gpus(), pool, options);
    }
}

}  // namespace graft
