#include "support/http/parallel_download.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "support/http/retry.hpp"
#include "support/tasks.hpp"

namespace graft {
namespace {

constexpr std::size_t kPieceSize = 4 * kMiB;
/// Shared among all downloads, which bounds their memory. At 20 MB/s each they fill 1 Gbit/s.
constexpr std::size_t kConnections = 8;
constexpr std::size_t kLeastConnections = 2;

std::atomic<std::size_t> open_downloads = 0;

class ParallelDownload final : public Source {
public:
    ParallelDownload(HttpRequest request, std::uint64_t size, HttpSender send, Reporter& reporter)
        : request_(std::move(request)), size_(size), send_(std::move(send)), reporter_(&reporter) {
        ++open_downloads;
    }

    ~ParallelDownload() override {
        scope_.cancel();
        --open_downloads;
    }

    std::size_t read(std::span<char> buffer) override {
        if (requested_ == 0 && !whole_ && !serves_ranges()) {
            whole_ = resumable_download(request_, {}, send_, *reporter_);
        }
        if (whole_) {
            return whole_->read(buffer);
        }
        if (unread_.empty()) {
            take_next_piece();
        }
        const std::size_t count = unread_.copy(buffer.data(), buffer.size());
        unread_.remove_prefix(count);
        return count;
    }

private:
    bool serves_ranges() {
        const auto reply = with_retries(*reporter_, [&] {
            return request_range(request_, {.begin = 0, .end = 1}, direct_sender());
        });
        return reply && reply->status == 206 &&
               reply->header("content-range") == fmt::format("bytes 0-0/{}", size_);
    }

    /// Goes straight to where the last request was redirected, which saves a round trip and spares
    /// the first server's rate limit. Once that address has expired, the first gives a new one.
    HttpSender direct_sender() {
        return [this, send = send_](const HttpRequest& request) {
            HttpRequest direct = request;
            if (const std::scoped_lock lock(mutex_); answered_by_) {
                direct.url = *answered_by_;
            }
            std::optional<HttpResponse> response;
            if (direct.url.str() != request.url.str()) {
                best_effort([&] { response = send(direct); }, [](const Error& /*expired*/) {});
            }
            HttpResponse reply = response ? *std::move(response) : send(request);
            const std::scoped_lock lock(mutex_);
            answered_by_ = reply.url;
            return reply;
        };
    }

    void take_next_piece() {
        const std::size_t share = std::max(kLeastConnections, kConnections / open_downloads);
        while (requested_ < size_ && pieces_.size() < share) {
            request_piece(std::exchange(current_, {}));  // fresh memory is slow to touch
        }
        if (pieces_.empty()) {
            return;
        }
        while (pieces_.front().wait_for(kWaitSlice) != std::future_status::ready) {
            throw_if_cancelled();
        }
        current_ = pieces_.front().get();
        pieces_.pop_front();
        unread_ = current_;
    }

    void request_piece(std::string storage) {
        storage.resize(std::min(kPieceSize, size_ - requested_));
        const ByteRange range{.begin = requested_, .end = requested_ + storage.size()};
        requested_ += storage.size();
        pieces_.push_back(std::async(std::launch::async, [this, range,
                                                          piece = std::move(storage)]() mutable {
            scope_.adopt_this_thread();
            read_fully(*resumable_download(request_, range, direct_sender(), *reporter_), piece);
            return std::move(piece);
        }));
    }

    HttpRequest request_;
    std::uint64_t size_;
    HttpSender send_;
    Reporter* reporter_;
    /// For a server that has no ranges.
    SourcePtr whole_;
    std::uint64_t requested_ = 0;
    std::string current_;
    std::string_view unread_;
    std::mutex mutex_;
    std::optional<Url> answered_by_;
    CancelScope scope_;
    std::deque<std::future<std::string>> pieces_;  // last, so that their threads end first
};

}  // namespace

SourcePtr parallel_download(HttpRequest request, std::uint64_t size, HttpSender send,
                            Reporter& reporter) {
    if (size < kConnections * kPieceSize) {
        return resumable_download(std::move(request), {}, std::move(send), reporter);
    }
    return std::make_unique<ParallelDownload>(std::move(request), size, std::move(send), reporter);
}

}  // namespace graft
