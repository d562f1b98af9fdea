#pragma once

#include <thread>

#include "support/os/file.hpp"

namespace graft {

/// Passes each connection to a new socket on to an SSH agent. The agent's own socket would not do,
/// since an agent answers only its own user.
class AgentProxy : NonMovable {
public:
    AgentProxy(const fs::path& socket, fs::path agent);

private:
    void serve(const std::stop_token& stop) const;

    Fd listener_;
    fs::path agent_;
    std::jthread thread_;  // last, since it uses the rest
};

}  // namespace graft
