#include "support/http/download.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "support/http/retry.hpp"

namespace graft {
namespace {

class Download final : public Source {
public:
    Download(HttpRequest request, const ByteRange& range, HttpSender send, Reporter& reporter)
        : request_(std::move(request)), rest_(range), send_(std::move(send)), backoff_(reporter) {}

    std::size_t read(std::span<char> buffer) override {
        while (rest_.begin != rest_.end) {
            try {
                if (!body_) {
                    connect(buffer);
                }
                const std::size_t count = rest_.end
                                              ? read_expected(buffer, *rest_.end - rest_.begin)
                                              : body_->read(buffer);
                rest_.begin += count;
                backoff_.reset();
                return count;
            } catch (const Error& error) {
                body_.reset();
                backoff_.wait_or_throw(error);
            }
        }
        return 0;
    }

private:
    std::size_t read_expected(std::span<char> buffer, std::uint64_t expected) {
        const std::size_t count = body_->read(buffer.first(std::min(expected, buffer.size())));
        if (count == 0) {
            throw Error::transient("{} was cut short", request_.url.redacted());
        }
        return count;
    }

    void connect(std::span<char> scratch) {
        const bool is_whole = rest_.begin == 0 && !rest_.end;
        auto ranged = is_whole ? std::nullopt : request_range(request_, rest_, send_);
        HttpResponse response = ranged ? *std::move(ranged) : send_(request_);
        const bool partial = response.status == 206;
        const std::string range = response.header("content-range").value_or("");
        if (partial && !range.starts_with(fmt::format("bytes {}-", rest_.begin))) {
            throw status_error(response, fmt::format("it sent the wrong range, '{}'", range));
        }
        body_ = std::move(response.body);
        for (std::uint64_t surplus = partial ? 0 : rest_.begin; surplus > 0;) {
            surplus -= read_expected(scratch, surplus);
        }
    }

    HttpRequest request_;
    ByteRange rest_;
    HttpSender send_;
    Backoff backoff_;
    SourcePtr body_;
};

}  // namespace

std::optional<HttpResponse> request_range(HttpRequest request, const ByteRange& range,
                                          const HttpSender& send) {
    request.headers["Range"] =
        fmt::format("bytes={}-{}", range.begin, range.end ? std::to_string(*range.end - 1) : "");
    try {
        return send(std::move(request));
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Failed) {
            throw;
        }
        return std::nullopt;
    }
}

std::optional<std::string> download_range(const HttpRequest& request, const Extent& extent,
                                          const HttpSender& send) {
    const auto response =
        request_range(request, {.begin = extent.offset, .end = extent.end()}, send);
    const std::string expected = fmt::format("bytes {}-{}/", extent.offset, extent.end() - 1);
    if (!response || response->status != 206 ||
        !response->header("content-range").value_or("").starts_with(expected)) {
        return std::nullopt;
    }
    std::string bytes = read_all(*response->body, extent.size, extent.size);
    if (bytes.size() < extent.size) {
        throw Error::transient("{} was cut short", request.url.redacted());
    }
    return bytes;
}

HttpSender remembering_redirects(HttpSender send) {
    struct Memory {
        std::mutex mutex;
        std::optional<Url> target;
    };
    return
        [send = std::move(send), memory = std::make_shared<Memory>()](const HttpRequest& request) {
            HttpRequest direct = request;
            if (const std::scoped_lock lock(memory->mutex); memory->target) {
                direct.url = *memory->target;
            }
            if (direct.url.str() != request.url.str()) {
                try {
                    return send(direct);
                } catch (const Error&) {
                    // Ignored: the address has expired, and the first server gives a new one.
                }
            }
            HttpResponse response = send(request);
            const std::scoped_lock lock(memory->mutex);
            memory->target = response.url;
            return response;
        };
}

SourcePtr resumable_download(HttpRequest request, const ByteRange& range, HttpSender send,
                             Reporter& reporter) {
    return std::make_unique<Download>(std::move(request), range, std::move(send), reporter);
}

}  // namespace graft
