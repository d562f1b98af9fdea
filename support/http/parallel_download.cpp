#include "support/http/parallel_download.hpp"

#include <algorithm>
#include <atomic>
#include <deque>

#include "support/http/retry.hpp"
#include "support/threads/tasks.hpp"

namespace graft {
namespace {

constexpr std::size_t kPieceSize = 4 * kMiB;
/// All downloads share the connections, which bounds memory. At 20 MB/s each they fill 1 Gbit/s.
constexpr std::size_t kConnections = 8;
constexpr std::size_t kLeastConnections = 2;
constexpr std::uint64_t kWorthRanges = kConnections * kPieceSize;
/// On a faster connection, ranges would only cost requests and copies.
constexpr double kFastBytesPerSecond = 150e6;
constexpr std::chrono::milliseconds kTrial{500};

std::atomic<std::size_t> ranged_downloads = 0;

/// Without this, each piece would read and drop all that comes before it.
HttpSender insisting_on_ranges(HttpSender send) {
    return [send = std::move(send)](const HttpRequest& request) {
        if (request.headers.contains("Range")) {
            if (HttpResponse response = send(request); response.status == 206) {
                return response;
            }
        }
        throw Error::failed("the server does not send ranges");
    };
}

/// The bytes from `begin` to `end`, fetched in pieces a little ahead of the reader.
class Pieces final : public Source {
public:
    Pieces(HttpRequest request, std::uint64_t begin, std::uint64_t end, HttpSender send,
           CancelScope& scope, Reporter& reporter)
        : request_(std::move(request)),
          requested_(begin),
          end_(end),
          send_(std::move(send)),
          reporter_(&reporter),
          scope_(&scope) {
        ++ranged_downloads;
    }

    ~Pieces() override {
        scope_->cancel();
        --ranged_downloads;
    }

    std::size_t read(std::span<char> buffer) override {
        if (unread_.empty()) {
            take_next_piece();
        }
        return take_front(unread_, buffer.size()).copy(buffer.data(), buffer.size());
    }

private:
    void take_next_piece() {
        const std::size_t share = std::max(kLeastConnections, kConnections / ranged_downloads);
        while (requested_ < end_ && pieces_.size() < share) {
            request_piece(std::exchange(current_, {}));  // fresh memory is slow to touch
        }
        if (pieces_.empty()) {
            return;
        }
        wait_cancellably(pieces_.front());
        current_ = pieces_.front().get();
        pieces_.pop_front();
        unread_ = current_;
    }

    void request_piece(std::string storage) {
        storage.resize(std::min(kPieceSize, end_ - requested_));
        const ByteRange range{.begin = requested_, .end = requested_ + storage.size()};
        requested_ += storage.size();
        pieces_.push_back(
            std::async(std::launch::async, [this, range, piece = std::move(storage)]() mutable {
                scope_->adopt_this_thread();
                read_fully(*resumable_download(request_, range, send_, *reporter_), piece);
                return std::move(piece);
            }));
    }

    HttpRequest request_;
    std::uint64_t requested_;
    std::uint64_t end_;
    HttpSender send_;
    Reporter* reporter_;
    CancelScope* scope_;
    std::string current_;
    std::string_view unread_;
    std::deque<std::future<std::string>> pieces_;  // last, so that their threads end first
};

/// Starts on one connection, changes to pieces at most once, and changes back if a piece fails.
class ParallelDownload final : public Source {
public:
    ParallelDownload(HttpRequest request, std::uint64_t begin, std::uint64_t size, HttpSender send,
                     Reporter& reporter)
        : request_(std::move(request)),
          begin_(begin),
          size_(size),
          send_(remembering_redirects(std::move(send))),
          reporter_(&reporter) {}

    std::size_t read(std::span<char> buffer) override {
        if (is_slow() && !std::exchange(has_asked_, true) && serves_ranges()) {
            stream_.reset();
            pieces_.emplace(request_, offset_, size_, insisting_on_ranges(send_), scope_,
                            *reporter_);
        }
        std::size_t count = 0;
        try {
            count = pieces_ ? pieces_->read(buffer) : 0;
        } catch (const Error&) {
            pieces_.reset();  // a single connection may still work
        }
        if (!pieces_) {
            count = read_stream(buffer);
        }
        offset_ += count;
        return count;
    }

private:
    std::size_t read_stream(std::span<char> buffer) {
        if (!stream_) {
            stream_ = resumable_download(request_, {.begin = offset_}, send_, *reporter_);
        }
        const auto started = std::chrono::steady_clock::now();
        const std::size_t count = stream_->read(buffer);
        waited_ += std::chrono::steady_clock::now() - started;
        return count;
    }

    /// Only the time spent waiting for the server counts, and not a slow reader's.
    [[nodiscard]] bool is_slow() const {
        return waited_ >= kTrial && offset_ + kWorthRanges <= size_ &&
               static_cast<double>(offset_ - begin_) < kFastBytesPerSecond * waited_.count();
    }

    bool serves_ranges() {
        const auto probe = [&] { return request_range(request_, {.begin = 0, .end = 1}, send_); };
        try {
            const auto reply = with_retries(*reporter_, probe);
            return reply && reply->status == 206 &&
                   reply->header("content-range") == "bytes 0-0/" + std::to_string(size_);
        } catch (const Error&) {
            return false;
        }
    }

    HttpRequest request_;
    std::uint64_t begin_;
    std::uint64_t size_;
    HttpSender send_;
    Reporter* reporter_;
    std::uint64_t offset_ = begin_;
    std::chrono::duration<double> waited_{};
    bool has_asked_ = false;
    SourcePtr stream_;
    /// The thread that opens the download makes the scope, since a reading thread may end first.
    CancelScope scope_;
    std::optional<Pieces> pieces_;
};

}  // namespace

SourcePtr parallel_download(HttpRequest request, std::uint64_t begin, std::uint64_t size,
                            HttpSender send, Reporter& reporter) {
    if (size < kWorthRanges) {
        return resumable_download(std::move(request), {.begin = begin}, std::move(send), reporter);
    }
    return std::make_unique<ParallelDownload>(std::move(request), begin, size, std::move(send),
                                              reporter);
}

}  // namespace graft
