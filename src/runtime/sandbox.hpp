#pragma once

#include "layers/index/unpacker.hpp"

namespace graft {

/// Proof that this process is in the namespaces where layers are unpacked and mounted. Its mounts
/// are invisible to the host, and vanish with it however it ends.
///
/// All that depends on being root is decided here. The rest goes by `tree_format`.
class Sandbox {
public:
    /// Must come before any thread is started, as entering a user namespace requires.
    /// Throws if this machine or this user cannot run containers.
    static Sandbox enter();

    [[nodiscard]] const TreeFormat& tree_format() const { return tree_format_; }

private:
    explicit Sandbox(TreeFormat tree_format) : tree_format_(std::move(tree_format)) {}

    TreeFormat tree_format_;
};

}  // namespace graft
