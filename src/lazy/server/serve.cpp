#include "lazy/server/serve.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include "lazy/server/filling.hpp"
#include "lazy/server/fuse_session.hpp"
#include "support/json.hpp"
#include "support/os/host_process.hpp"
#include "support/time.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A server that had its own mount in sight would keep that alive, and so never see its end. In a
/// session of its own it also outlasts a Ctrl-C, after which a teardown still needs the files.
Fd keep_apart(const fs::path& mount_point) {
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_NAME, "graft");  // or else `top` would call it "exe"
    setsid();
    checked(unshare(CLONE_NEWNS), "make", "a mount namespace");
    checked(umount2(mount_point.c_str(), MNT_DETACH), "unmount", mount_point.native());
    Fd device(checked(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "keep", kFuseDevice));
    dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
    fcntl(device.get(), F_SETFL, O_NONBLOCK);
    return device;
}

class Server : NonMovable {
public:
    Server(fs::path store, ServerFiles files, Reporter& reporter)
        : store_(std::move(store)),
          files_(std::move(files)),
          reporter_(&reporter),
          plan_(ServerPlan::load(files_.plan())),
          status_(files_.status()),
          workspace_(store_, reporter) {
        status_.note_process(HostProcess(getpid()).identity());
        std::vector<std::unique_ptr<IndexedFiles>> unpacked;
        MergedView view;
        for (const PlannedLayer& planned : plan_.layers) {
            if (planned.is_served) {
                layers_.push_back(&owned_.emplace_back(planned.open(workspace_), plan_.format,
                                                       memory_, status_, workspace_));
                view = view.with(layers_.back()->inodes().files());
                continue;
            }
            layers_.push_back(nullptr);
            if (auto table = plan_.serving.profile.empty()
                                 ? std::nullopt
                                 : workspace_.store().indexes().find(planned.diff_id)) {
                view = view.with(*unpacked.emplace_back(std::move(*table).into_files()));
            }
        }
        workspace_.store().leave();
        prefetcher_.follow(plan_.serving.profile, view, filtered(layers_, std::identity()),
                           [this] { status_.note_prefetched(); });
    }

    void run(Fd device, const std::function<void()>& on_ready) {
        if (serve(std::move(device), on_ready)) {
            status_.note_unmounted();
            finish_filling();
        } else if (!plan_.serving.quiet_seconds_before_filling) {
            write_file(files_.reads(), compact_json(prefetcher_.recorded()));
        }
    }

private:
    /// Returns false if the server was told to stop before its files were unmounted.
    bool serve(Fd device, const std::function<void()>& on_ready) {
        FuseSession session(std::move(device), layers_, prefetcher_, status_);
        on_ready();
        while (!is_cancelled() && !is_orphaned()) {
            if (!session.step()) {
                return true;
            }
            status_.beat();
            fill_when_quiet();
        }
        return false;
    }

    /// A process that splices a file into a pipe locks the pipe while it waits for the file. A
    /// graft that was killed cannot close that pipe, and so cannot end its container, until this
    /// ends.
    bool is_orphaned() {
        constexpr double kSecondsBetweenLooks = 0.2;
        if (plan_.serving.quiet_seconds_before_filling ||
            since_look_.seconds() < kSecondsBetweenLooks) {
            return false;
        }
        since_look_ = {};
        return starter_.is_exiting();
    }

    /// A stopped container needs its layers too, until it is removed.
    void finish_filling() {
        while (plan_.serving.quiet_seconds_before_filling && path_exists(files_.plan()) &&
               !is_cancelled() && !(filling_ && filling_->is_done())) {
            fill_when_quiet();
            std::this_thread::sleep_for(kWaitSlice);
        }
    }

    void fill_when_quiet() {
        const auto& quiet_seconds = plan_.serving.quiet_seconds_before_filling;
        if (!quiet_seconds || filling_) {
            return;
        }
        if (std::exchange(fetched_, status_.fetched_bytes()) != status_.fetched_bytes()) {
            since_fetch_ = {};
        } else if (since_fetch_.seconds() >= *quiet_seconds && prefetcher_.is_idle()) {
            filling_.emplace(store_, plan_, layers_, status_, *reporter_);
        }
    }

    fs::path store_;
    ServerFiles files_;
    Reporter* reporter_;
    ServerPlan plan_;
    ServerStatus status_;
    Workspace workspace_;
    SpanMemory memory_;
    std::deque<ServedLayer> owned_;
    /// There is an item for each layer of the plan, which is null if that is not served.
    std::vector<ServedLayer*> layers_;
    std::uint64_t fetched_ = 0;
    Stopwatch since_fetch_;
    HostProcess starter_{getppid()};
    Stopwatch since_look_;
    Prefetcher prefetcher_;
    std::optional<Filling> filling_;
};

}  // namespace

void serve_layers(const fs::path& store, const ServerFiles& files,
                  const std::function<void()>& on_ready, Reporter& reporter) {
    Fd device = keep_apart(files.mount_point());
    Server(store, files, reporter).run(std::move(device), on_ready);
}

}  // namespace graft
