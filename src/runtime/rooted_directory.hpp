#pragma once

#include "layers/files/accounts.hpp"
#include "support/os/file.hpp"
#include "support/os/host_process.hpp"

namespace graft {

/// Opens files as a process with this root would, so that no link leads out to the host.
class RootedDirectory {
public:
    explicit RootedDirectory(const fs::path& root);

    /// Returns an empty handle if there is no such file.
    [[nodiscard]] Fd open(const std::string& path, int flags) const;
    [[nodiscard]] std::optional<InputFile> open_regular(const std::string& path) const;
    [[nodiscard]] AccountFiles accounts() const;

private:
    Fd root_;
};

/// Opens a container's files as its process sees them, volumes included.
RootedDirectory root_of(const HostProcess& process);

}  // namespace graft
