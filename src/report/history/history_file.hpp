#pragma once

#include "report/history/history.hpp"
#include "support/os/atomic_file.hpp"
#include "support/progress.hpp"

namespace graft {

UnixTime parse_history_time(const std::string& text);

/// Reads graft's format or TileOPs'. Throws if the file is missing or damaged.
History load_history(const fs::path& file);

/// A file that is not there is an empty history, with a warning that names the `consequence`.
History load_history_if_present(const fs::path& file, std::string_view consequence,
                                Reporter& reporter);

/// Keeps other writers out from before the file is read until after it is written.
class HistoryUpdate : NonMovable {
public:
    /// A file that is not there is an empty history.
    explicit HistoryUpdate(const fs::path& file);

    [[nodiscard]] History& history() { return history_; }
    /// Writes graft's format. A file in TileOPs' format holds more, so a copy of it is kept.
    void commit(Reporter& reporter) const;

private:
    fs::path file_;
    FileLock lock_;
    History history_;
    bool is_foreign_ = false;
};

}  // namespace graft
