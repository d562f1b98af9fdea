#pragma once

#include "report/history/history.hpp"
#include "support/os/atomic_file.hpp"
#include "support/progress.hpp"

namespace graft {

/// In graft's format or in TileOPs'. Throws if it is missing or damaged.
History load_history(const fs::path& file);

/// Keeps other writers out from before the file is read until after it is written.
class HistoryUpdate : NonMovable {
public:
    /// A file that is not there is an empty history.
    explicit HistoryUpdate(const fs::path& file);

    [[nodiscard]] History& history() { return history_; }
    /// TileOPs' file is kept beside it, since it has more than graft takes from it.
    void commit(Reporter& reporter) const;

private:
    fs::path file_;
    FileLock lock_;
    History history_;
    bool is_foreign_ = false;
};

}  // namespace graft
