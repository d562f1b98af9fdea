#pragma once

#include <atomic>

#include "support/handle.hpp"
#include "support/types.hpp"

namespace graft {

/// Marks the entries of a shared directory that this process uses, so that another process can
/// delete the rest meanwhile. A hold is a shared lock on one byte of a ledger, which the kernel
/// drops with this object or its process. An entry is known by its parent's name and its own stem.
class Holds : NonMovable {
public:
    explicit Holds(const fs::path& ledger);

    /// Keeps the entry from being deleted, whether or not it exists yet, and returns its path. Call
    /// this before looking for the entry. It waits while a `Seizure` has it.
    [[nodiscard]] fs::path hold(fs::path entry) const;
    [[nodiscard]] bool is_held_by_another(const fs::path& entry) const;

private:
    friend class Seizure;

    Fd ledger_;
    /// A hold would turn this process's own exclusive lock into a shared one.
    std::atomic<bool> is_suspended_ = false;
};

/// The right to delete entries. One process has it at a time. That process gives up its own holds
/// and takes none meanwhile, so it must have nothing else to do with the directory.
class Seizure : NonMovable {
public:
    explicit Seizure(Holds& holds);
    ~Seizure() { end(); }

    /// Keeps others from the entry until the end. Returns false if another process holds it.
    [[nodiscard]] bool take(const fs::path& entry) const;
    void end() const noexcept;

private:
    Holds* holds_;
};

}  // namespace graft
