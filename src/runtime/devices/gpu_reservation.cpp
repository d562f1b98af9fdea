#include "runtime/devices/gpu_reservation.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

/// Takes all that are wanted or none, so that two who wait never hold each other up.
std::vector<std::size_t> lock_some_nodes(const std::vector<Fd>& nodes, std::size_t count,
                                         int mode) {
    std::vector<std::size_t> locked;
    for (std::size_t i = 0; i < nodes.size() && locked.size() < count; ++i) {
        // A node that this user cannot open is of no use to the container either.
        if (!nodes[i] || flock(nodes[i].get(), mode | LOCK_NB) == 0) {
            locked.push_back(i);
        } else if (errno != EWOULDBLOCK) {
            throw_system_error("lock", "a GPU");
        }
    }
    if (locked.size() == count) {
        return locked;
    }
    for (const std::size_t i : locked) {
        flock(nodes[i].get(), LOCK_UN);
    }
    return {};
}

}  // namespace

GpuReservation::GpuReservation(const std::vector<MachineGpu>& pool, std::size_t count, Use use,
                               std::string_view who, Reporter* reporter) {
    constexpr std::chrono::milliseconds kPause{20};
    std::vector<Fd> nodes = transformed(pool, [](const MachineGpu& gpu) {
        return Fd(open(gpu.node.c_str(), O_RDONLY | O_CLOEXEC));
    });
    std::vector<std::size_t> locked;
    std::shared_ptr<Activity> waiting;
    while ((locked = lock_some_nodes(nodes, count, use == Use::Alone ? LOCK_EX : LOCK_SH)).size() <
           count) {
        if (!waiting && reporter != nullptr) {
            const std::string text =
                fmt::format("{}: waiting for {} GPU{} that other cells or containers are using",
                            who, count, count == 1 ? "" : "s");
            reporter->note(text);
            waiting = reporter->begin(text, 0);
        }
        cancellable_sleep(kPause);
    }
    for (const std::size_t i : locked) {
        gpus_.push_back(pool[i]);
        locks_.push_back(std::move(nodes[i]));
    }
}

}  // namespace graft
