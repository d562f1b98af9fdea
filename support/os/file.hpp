#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/stream.hpp"
#include "support/types.hpp"

namespace graft {

Fd open_file(const fs::path& path, int flags, mode_t mode = 0666);
void write_all(int fd, std::string_view bytes, std::string_view name);

/// Reads a pipe or a socket to its end, heeding interrupts while it waits. `name` is for errors.
SourcePtr read_descriptor(int fd, std::string name);

inline SourcePtr standard_input() {
    return read_descriptor(STDIN_FILENO, "standard input");
}

struct Pipe {
    Fd reader;
    Fd writer;
};
Pipe make_pipe();

/// Returns a path to an open file, for calls that take no descriptor and for child processes.
fs::path path_of_descriptor(const Fd& fd);

/// Writes to a descriptor that it does not own.
class DescriptorSink final : public Sink {
public:
    DescriptorSink(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}
    void write(std::string_view bytes) override { write_all(fd_, bytes, name_); }

private:
    int fd_;
    std::string name_;
};

/// Fills a new regular file, whose descriptor it does not own. Long runs of zeros become holes.
class SparseSink final : public Sink {
public:
    SparseSink(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}
    void write(std::string_view bytes) override;

private:
    int fd_;
    std::string name_;
};

/// A regular file that any number of threads may read at any offset.
class InputFile {
public:
    explicit InputFile(fs::path path);

    [[nodiscard]] const fs::path& path() const { return path_; }
    /// The size is measured when the file is opened.
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// Fewer bytes than asked for mean that the file ends there.
    [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t length) const;
    /// Streams a range, and keeps the file open for as long as it is read.
    [[nodiscard]] SourcePtr open(std::uint64_t offset, std::uint64_t length) const;
    [[nodiscard]] SourcePtr open() const { return open(0, size_); }
    void sync() const;

private:
    fs::path path_;
    std::shared_ptr<const Fd> fd_;
    std::uint64_t size_ = 0;
};

/// Creates or truncates a file.
class FileSink final : public Sink {
public:
    explicit FileSink(fs::path path, mode_t mode = 0666);
    void write(std::string_view bytes) override;
    void sync();

private:
    fs::path path_;
    Fd fd_;
};

/// Reads a document of up to 512 MiB. Anything of unbounded size must be streamed.
std::string read_file(const fs::path& path);
/// Reads a file that people edit, through `decode_text_file`.
std::string read_text_file(const fs::path& path);
std::optional<std::string> read_file_if_present(const fs::path& path);
/// Gives nothing whatever the failure, as suits the files of a process or device that may be gone.
std::optional<std::string> try_read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);

/// Follows links. A path that cannot be examined counts as absent.
bool path_exists(const fs::path& path);
void make_directories(const fs::path& path);
/// The names are sorted bytewise.
Strings list_directory(const fs::path& path);
Strings list_directory_if_present(const fs::path& path);
/// Like `list_directory_if_present`, but each name has `path` in front.
std::vector<fs::path> paths_in(const fs::path& path);
void sync_directory(const fs::path& path);
/// Removes a file or tree, if there is one. Links are not followed.
void remove_tree(const fs::path& path);

/// What this user may still put on a disk.
struct FreeRoom {
    std::uint64_t bytes = 0;
    std::uint64_t files = 0;
};

FreeRoom free_room(const fs::path& directory);

}  // namespace graft
