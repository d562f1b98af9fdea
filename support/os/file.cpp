#include "support/os/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text/encoding.hpp"
#include "support/threads/cancel.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr std::size_t kMaxDocumentSize = 512 * kMiB;

void require_success(const std::error_code& error, std::string_view action, const fs::path& path) {
    if (error) {
        throw_system_error(action, path.native(), error.value());
    }
}

}  // namespace

Fd open_file(const fs::path& path, int flags, mode_t mode) {
    return Fd(checked(::open(path.c_str(), flags | O_CLOEXEC, mode), "open", path.native()));
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(fd, bytes.data(), bytes.size());
        if (count < 0 && errno == EAGAIN) {  // an inherited stream may be non-blocking
            pollfd polled{.fd = fd, .events = POLLOUT};
            poll(&polled, 1, -1);
        } else {
            bytes.remove_prefix(static_cast<std::size_t>(checked(count, "write", name)));
        }
    }
}

InputFile::InputFile(fs::path path)
    : path_(std::move(path)),
      // Without O_NONBLOCK, opening a named pipe would hang instead of being refused below.
      fd_(std::make_shared<const Fd>(open_file(path_, O_RDONLY | O_NONBLOCK))) {
    struct stat status{};
    checked(fstat(fd_->get(), &status), "examine", path_.native());
    if (!S_ISREG(status.st_mode)) {
        throw Error::bad_input("{} is not a regular file", path_.native());
    }
    size_ = static_cast<std::uint64_t>(status.st_size);
}

std::string InputFile::read_at(std::uint64_t offset, std::size_t length) const {
    std::string bytes(offset < size_ ? std::min(length, size_ - offset) : 0, '\0');
    bytes.resize(read_fully(*open(offset, bytes.size()), bytes));
    return bytes;
}

SourcePtr InputFile::open(std::uint64_t offset, std::uint64_t length) const {
    return source_from([fd = fd_, name = path_.native(), offset,
                        length](std::span<char> buffer) mutable {
        const std::size_t wanted = std::min(buffer.size(), length);
        const ssize_t result =
            wanted == 0 ? 0 : pread(fd->get(), buffer.data(), wanted, static_cast<off_t>(offset));
        const auto count = static_cast<std::size_t>(checked(result, "read", name));
        offset += count;
        length -= count;
        return count;
    });
}

void InputFile::sync() const {
    checked(fsync(fd_->get()), "sync", path_.native());
}

FileSink::FileSink(fs::path path, mode_t mode)
    : path_(std::move(path)), fd_(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC, mode)) {}

void FileSink::write(std::string_view bytes) {
    write_all(fd_.get(), bytes, path_.native());
}

void FileSink::sync() {
    checked(fsync(fd_.get()), "sync", path_.native());
}

std::string read_file(const fs::path& path) {
    const InputFile file(path);
    require_size_within(file.size(), kMaxDocumentSize, path.native());
    // A file in /proc has no size until it is read.
    return read_all(*file.open(0, kMaxDocumentSize), kMaxDocumentSize, file.size());
}

std::optional<std::string> try_read_file(const fs::path& path) {
    try {
        return read_file(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string read_text_file(const fs::path& path) {
    const std::string bytes = read_file(path);
    return in_context(path.native(), [&] { return decode_text_file(bytes); });
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
    if (!path_exists(path)) {
        return std::nullopt;
    }
    return read_file(path);
}

void write_file(const fs::path& path, std::string_view bytes) {
    FileSink(path).write(bytes);
}

bool path_exists(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

void make_directories(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    require_success(error, "create the directory", path);
}

Strings list_directory(const fs::path& path) {
    Strings names;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
        names.push_back(entry->path().filename());
    }
    require_success(error, "list", path);
    std::ranges::sort(names);
    return names;
}

Strings list_directory_if_present(const fs::path& path) {
    return path_exists(path) ? list_directory(path) : Strings();
}

std::vector<fs::path> paths_in(const fs::path& path) {
    return transformed(list_directory_if_present(path),
                       [&](const auto& name) { return path / name; });
}

void sync_directory(const fs::path& path) {
    checked(fsync(open_file(path, O_RDONLY).get()), "sync", path.native());
}

void remove_tree(const fs::path& path) {
    std::error_code error;
    // Another process may be removing it too.
    for (int attempts = 0;
         attempts < 1000 && (attempts == 0 || error == std::errc::no_such_file_or_directory);
         ++attempts) {
        fs::remove_all(path, error);
    }
    require_success(error, "remove", path);
}

FreeRoom free_room(const fs::path& directory) {
    struct statvfs disk{};
    checked(statvfs(directory.c_str(), &disk), "examine", directory.native());
    return {.bytes = disk.f_bavail * disk.f_frsize,
            .files = disk.f_files == 0 ? UINT64_MAX : disk.f_favail};  // btrfs has no count
}

void SparseSink::write(std::string_view bytes) {
    constexpr std::size_t kShortestHole = 16 * kKiB;
    // Bytes are all zeros if the first is, and each equals the next.
    if (bytes.size() < kShortestHole || bytes.front() != '\0' ||
        !bytes.starts_with(bytes.substr(1))) {
        write_all(fd_, bytes, name_);
        return;
    }
    const off_t end = checked(lseek(fd_, std::ssize(bytes), SEEK_CUR), "write", name_);
    checked(ftruncate(fd_, end), "write", name_);
}

SourcePtr read_descriptor(int fd, std::string name) {
    return source_from([fd, name = std::move(name)](std::span<char> buffer) {
        for (pollfd polled{.fd = fd, .events = POLLIN};
             poll(&polled, 1, kWaitSlice.count()) <= 0;) {
            throw_if_cancelled();
        }
        return static_cast<std::size_t>(
            checked(read(fd, buffer.data(), buffer.size()), "read", name));
    });
}

Pipe make_pipe() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "create", "a pipe");
    return {.reader = Fd(ends[0]), .writer = Fd(ends[1])};
}

fs::path path_of_descriptor(const Fd& fd) {
    return fmt::format("/proc/{}/fd/{}", getpid(), fd.get());
}

}  // namespace graft
