#pragma once

#include "lazy/server_plan.hpp"

namespace graft {

/// The whole life of a layer server, in a process of its own whose standard input is the FUSE
/// device. `on_ready` is called once it can answer. It ends on a signal, or when nothing has its
/// files mounted and there is nothing left to fill in.
void serve_layers(const fs::path& store, const ServerFiles& files,
                  const std::function<void()>& on_ready, Reporter& reporter);

}  // namespace graft
