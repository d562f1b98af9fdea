#include "support/http/lasting_download.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.hpp"
#include "support/http/parallel_download.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

constexpr std::uint64_t kWorthKeeping = 32 * kMiB;
/// Four blobs move at a time, and what they unpack to needs the room more.
constexpr std::uint64_t kShareOfFreeSpace = 8;

/// The start of a body, locked against other downloads.
class PartialFile : NonMovable {
public:
    PartialFile(fs::path path, std::uint64_t whole_size) : path_(std::move(path)) {
        make_directories(path_.parent_path());
        Fd file = open_file(path_, O_RDWR | O_CREAT | O_APPEND, 0600);
        struct stat status{};
        if (flock(file.get(), LOCK_EX | LOCK_NB) < 0 || fstat(file.get(), &status) < 0 ||
            status.st_nlink == 0) {
            return;
        }
        file_ = std::move(file);
        size_ = static_cast<std::uint64_t>(status.st_size);
        if (size_ >= whole_size) {  // graft never writes the last bytes, so the file is foreign
            size_ = 0;
            remove();
        }
        std::error_code unknown;
        is_growing_ = whole_size - size_ <= fs::space(path_, unknown).available / kShareOfFreeSpace;
    }

    ~PartialFile() {
        if (size_ == 0) {
            remove();
        }
    }

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] bool lacks_room() const { return file_ && !is_growing_; }

    [[nodiscard]] SourcePtr open() const {
        return size_ == 0 ? nullptr : InputFile(path_).open(0, size_);
    }

    void append(std::string_view bytes) {
        if (file_ && is_growing_) {
            try {
                write_all(file_.get(), bytes, path_.native());
            } catch (const Error&) {
                remove();  // the download goes on without the file
            }
            size_ += bytes.size();
        }
    }

    void remove() {
        if (file_) {
            unlink(path_.c_str());
            file_.close();
        }
    }

private:
    fs::path path_;
    Fd file_;
    std::uint64_t size_ = 0;
    bool is_growing_ = false;
};

class LastingDownload final : public Source {
public:
    LastingDownload(const fs::path& partial, HttpRequest request, std::uint64_t size,
                    HttpSender send, Reporter& reporter)
        : partial_(partial, size), size_(size), earlier_(partial_.open()) {
        if (earlier_) {
            reporter.note("{} of {} are here already", format_size(partial_.size()),
                          request.url.redacted());
        }
        if (partial_.lacks_room()) {
            reporter.note("there is little room, so {} would start again if graft were stopped",
                          request.url.redacted());
        }
        rest_ =
            parallel_download(std::move(request), partial_.size(), size, std::move(send), reporter);
    }

    /// A reader that gives up within the old bytes may have found them wrong, and would again.
    ~LastingDownload() override {
        if (earlier_ && offset_ > 0 && !is_cancelled()) {
            partial_.remove();
        }
    }

    std::size_t read(std::span<char> buffer) override {
        std::size_t count = earlier_ ? earlier_->read(buffer) : 0;
        const bool is_new = count == 0;
        if (is_new) {
            earlier_.reset();
            count = rest_->read(buffer);
        }
        offset_ += count;
        if (count == 0 || offset_ >= size_) {
            partial_.remove();  // the file has been used up, or is wrong
        } else if (is_new) {
            partial_.append({buffer.data(), count});
        }
        return count;
    }

private:
    PartialFile partial_;
    std::uint64_t size_;
    SourcePtr earlier_;
    SourcePtr rest_;
    std::uint64_t offset_ = 0;
};

}  // namespace

SourcePtr lasting_download(const fs::path& partial, HttpRequest request, std::uint64_t size,
                           HttpSender send, Reporter& reporter) {
    if (size < kWorthKeeping) {
        return parallel_download(std::move(request), 0, size, std::move(send), reporter);
    }
    return std::make_unique<LastingDownload>(partial, std::move(request), size, std::move(send),
                                             reporter);
}

}  // namespace graft
