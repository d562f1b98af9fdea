#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "support/handle.hpp"
#include "support/process.hpp"

namespace graft {

/// Does for commands outside a container what a container's first process would: it adopts their
/// orphans, reaps them, and can end them all. Nothing else may start a process while it lives.
class Descendants : Pinned {
public:
    Descendants();
    ~Descendants();

    /// The caller reaps it, before it starts another.
    pid_t start(const Command& command, const std::array<int, 3>& streams);
    void kill_all() noexcept;

private:
    void reap_orphans();

    std::mutex mutex_;
    std::set<pid_t> earlier_;
    pid_t current_ = 0;
    std::jthread reaper_;
};

}  // namespace graft
