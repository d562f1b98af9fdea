#pragma once

#include <cstdint>

#include "support/os/file.hpp"
#include "support/types.hpp"

// Ways to change files that other processes may be using, and that a crash leaves whole.
namespace graft {

enum class Durability : std::uint8_t {
    Cache,   ///< Can be rebuilt, and is verified when read: not worth waiting for the disk.
    Synced,  ///< On disk before it is visible.
};

/// A unique name in a directory. Whatever has that name is removed with this object.
class TempPath {
public:
    static constexpr std::string_view kPrefix = ".tmp-";

    explicit TempPath(const fs::path& directory);
    TempPath(TempPath&& other) noexcept;
    ~TempPath();

    /// Creates a temporary directory that only this user can enter.
    static TempPath directory(const fs::path& parent);

    [[nodiscard]] const fs::path& path() const { return path_; }
    void rename_to(const fs::path& destination) const;

private:
    fs::path path_;
};

/// A file that gets its name only once it is complete.
class AtomicFile final : public Sink {
public:
    /// `staging` must be on the destination's file system.
    explicit AtomicFile(const fs::path& staging, mode_t mode = 0666);
    void write(std::string_view bytes) override { file_.write(bytes); }
    void commit(const fs::path& destination, Durability durability);

private:
    TempPath temporary_;
    FileSink file_;
};

void replace_file(const fs::path& path, std::string_view bytes, Durability durability,
                  mode_t mode = 0666);

/// Gives any file or tree at `path` a temporary name in `staging`, on the same file system.
TempPath move_aside(const fs::path& path, const fs::path& staging);

/// Moves any file or tree at `path` into `staging` to remove it, so it is never seen half deleted.
/// `staging` must be on the same file system.
void remove_at_once(const fs::path& path, const fs::path& staging);

/// An advisory lock on a file or directory, which the kernel drops if the process dies.
class FileLock {
public:
    enum class Mode : std::uint8_t { Shared, Exclusive };

    /// Waits for the lock. Creates `path` as a file if it is absent.
    FileLock(const fs::path& path, Mode mode);

    static bool is_held(const fs::path& path);
    void release() { fd_.close(); }

    /// Makes a shared lock exclusive while `work` runs. Returns false if others hold it too.
    bool run_if_alone(const std::function<void()>& work);

private:
    [[nodiscard]] bool try_lock(Mode mode);
    void lock(Mode mode);

    fs::path path_;
    Fd fd_;
};

}  // namespace graft
