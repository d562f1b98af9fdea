#pragma once

#include "layers/files/accounts.hpp"
#include "runtime/host_process.hpp"
#include "support/os/file.hpp"

namespace graft {

/// Opens files as a process with this root would, so that no link of a container's leads to the
/// host.
class RootedDirectory {
public:
    explicit RootedDirectory(const fs::path& root);

    /// An empty handle if there is no such file.
    [[nodiscard]] Fd open(const std::string& path, int flags) const;
    /// Nothing unless it is a regular file.
    [[nodiscard]] std::optional<InputFile> open_regular(const std::string& path) const;
    [[nodiscard]] AccountFiles accounts() const;

private:
    Fd root_;
};

/// A container's files as its process sees them, volumes included.
RootedDirectory root_of(const HostProcess& process);

}  // namespace graft
