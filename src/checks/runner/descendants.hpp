#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "support/handle.hpp"
#include "support/os/process.hpp"

namespace graft {

std::set<pid_t> children_but(const std::set<pid_t>& spared);
/// Kills and reaps this process's children, and theirs as it adopts them. One that it may not kill,
/// as after sudo, joins `spared`.
void kill_children_but(std::set<pid_t>& spared);

/// Does for commands outside a container what a container's first process would: it adopts their
/// orphans, reaps them, and can end them all. Nothing else may start a process while it lives.
class Descendants : NonMovable {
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
