#pragma once

#include <map>
#include <mutex>

#include "support/digest.hpp"
#include "support/types.hpp"

namespace graft {

/// The digests that a tree's files had at the last build, as git's index has them. Safe to use from
/// several threads.
class DigestMemory {
public:
    /// A file that is absent or damaged counts as empty.
    explicit DigestMemory(fs::path file);

    /// Reads the file only if it may have changed.
    Digest digest_of(const fs::path& path);
    /// Keeps what was asked for since the memory was opened, and forgets the rest.
    void save() const;

private:
    /// The raw digests of the contents, by the raw fingerprints of the files.
    using Known = std::map<std::string, std::string>;

    fs::path file_;
    Known earlier_;
    std::mutex mutex_;
    Known current_;
};

}  // namespace graft
