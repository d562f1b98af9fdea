#pragma once

#include "support/digest.hpp"
#include "support/types.hpp"

namespace graft {

/// What tells, without reading a file of the host, that it is as it was.
struct FileState {
    /// No program can set `ctime` back. Only a crash can change the content and leave that as it
    /// was, so the fingerprint holds for one boot.
    Digest fingerprint;
    /// False if the file has changed so lately that a second change could leave no trace.
    bool is_settled = false;

    static FileState of(const fs::path& path);
};

}  // namespace graft
