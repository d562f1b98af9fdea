#include "support/http/download.hpp"

#include <fmt/core.h>

#include <algorithm>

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

SourcePtr resumable_download(HttpRequest request, const ByteRange& range, HttpSender send,
                             Reporter& reporter) {
    return std::make_unique<Download>(std::move(request), range, std::move(send), reporter);
}

}  // namespace graft
