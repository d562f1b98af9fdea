#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "support/handle.hpp"
#include "support/os/process.hpp"

// Outside a container, nothing ends a check's processes if graft is killed. So `check --here` is
// two processes, and whichever of them survives ends the rest.
namespace graft {

/// Forks, and returns in the child, which does the work. The parent passes signals on, kills what
/// the child leaves, and exits as the child did. No thread may exist yet.
void continue_under_guardian();

/// Does for commands outside a container what a container's first process would: it adopts their
/// orphans, reaps them, and can end them all. Nothing else may start a process while it lives.
class Descendants : NonMovable {
public:
    Descendants();
    ~Descendants();

    /// The caller must reap the process before it starts another.
    pid_t start(const Command& command, const std::vector<int>& streams);
    void kill_all() noexcept;

private:
    void reap_orphans();

    std::mutex mutex_;
    std::set<pid_t> earlier_;
    pid_t current_ = 0;
    std::jthread reaper_;
};

}  // namespace graft
