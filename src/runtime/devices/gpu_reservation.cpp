#include "runtime/devices/gpu_reservation.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// One GPU's device node, opened for locking.
class GpuLock {
public:
    explicit GpuLock(const fs::path& node) : file_(open(node.c_str(), O_RDWR | O_CLOEXEC)) {
        struct statx status{};
        is_lent_ = statx(AT_FDCWD, node.c_str(), 0, 0, &status) == 0 &&
                   (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
    }

    [[nodiscard]] bool is_open() const { return static_cast<bool>(file_); }
    [[nodiscard]] Fd take_file() && { return std::move(file_); }

    [[nodiscard]] bool try_lock(GpuReservation::Use use) const {
        const bool is_alone = use == GpuReservation::Use::Alone;
        if (!is_open() || set(is_alone ? LOCK_EX : LOCK_SH, is_alone ? F_WRLCK : F_RDLCK)) {
            return true;
        }
        if (errno != EWOULDBLOCK) {
            throw_system_error("lock", "a GPU");
        }
        return false;
    }

    void unlock() const { static_cast<void>(set(LOCK_UN, F_UNLCK)); }

private:
    [[nodiscard]] bool set(int operation, short type) const {
        struct flock whole{};
        whole.l_type = type;
        return (is_lent_ ? fcntl(file_.get(), F_OFD_SETLK, &whole)
                         : flock(file_.get(), operation | LOCK_NB)) == 0;
    }

    Fd file_;
    /// A node that is mounted into our own container is the host's, where that container's starter
    /// has locked it for us. The jobs inside use the other kind of lock, which is independent.
    bool is_lent_ = false;
};

/// Takes all that are wanted or none, so that two who wait never hold each other up.
std::vector<std::size_t> lock_some_nodes(const std::vector<GpuLock>& nodes, std::size_t count,
                                         GpuReservation::Use use) {
    std::vector<std::size_t> locked;
    for (std::size_t i = 0; i < nodes.size() && locked.size() < count; ++i) {
        // A node that this user cannot open is never chosen, and is harmless among all.
        if ((nodes[i].is_open() || count == nodes.size()) && nodes[i].try_lock(use)) {
            locked.push_back(i);
        }
    }
    if (locked.size() == count) {
        return locked;
    }
    for (const std::size_t i : locked) {
        nodes[i].unlock();
    }
    return {};
}

}  // namespace

GpuReservation::GpuReservation(const std::vector<MachineGpu>& pool, std::size_t count, Use use,
                               std::string_view who, Reporter* reporter) {
    constexpr std::chrono::milliseconds kPause{20};
    std::vector<GpuLock> nodes =
        transformed(pool, [](const MachineGpu& gpu) { return GpuLock(gpu.node); });
    if (const auto open = std::ranges::count_if(nodes, &GpuLock::is_open);
        count < nodes.size() && std::cmp_less(open, count)) {
        throw Error(ErrorKind::Denied,
                    fmt::format("it wants {} GPUs, and this user may open {}", count, open),
                    "'graft doctor' says what access is missing");
    }
    std::vector<std::size_t> locked;
    std::shared_ptr<Activity> waiting;
    while ((locked = lock_some_nodes(nodes, count, use)).size() < count) {
        if (!waiting && reporter != nullptr) {
            const std::string text =
                fmt::format("{}: waiting for {} GPU{} that other cells or containers are using",
                            who, count, count == 1 ? "" : "s");
            reporter->note("{}; 'graft ps' lists your containers", text);
            waiting = reporter->begin(text, 0);
        }
        cancellable_sleep(kPause);
    }
    for (const std::size_t i : locked) {
        gpus_.push_back(pool[i]);
        locks_.push_back(std::move(nodes[i]).take_file());
    }
}

}  // namespace graft
