#include "support/http/download.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/http/retry.hpp"

namespace graft {
namespace {

class Download final : public Source {
public:
    Download(HttpRequest request, std::function<HttpResponse(HttpRequest)> send, Reporter& reporter)
        : request_(std::move(request)), send_(std::move(send)), backoff_(reporter) {}

    std::size_t read(std::span<char> buffer) override {
        while (true) {
            try {
                if (!body_) {
                    connect(buffer);
                }
                const std::size_t count = body_->read(buffer);
                offset_ += count;
                backoff_.reset();
                return count;
            } catch (const Error& error) {
                body_.reset();
                backoff_.wait_or_throw(error);
            }
        }
    }

private:
    HttpResponse request_the_rest() {
        if (offset_ > 0) {
            HttpRequest ranged = request_;
            ranged.headers["Range"] = fmt::format("bytes={}-", offset_);
            try {
                return send_(std::move(ranged));
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::Failed) {  // some servers refuse any range
                    throw;
                }
            }
        }
        return send_(request_);
    }

    void connect(std::span<char> scratch) {
        HttpResponse response = request_the_rest();
        const bool partial = response.status == 206;
        const std::string range = response.header("content-range").value_or("");
        if (partial && !range.starts_with(fmt::format("bytes {}-", offset_))) {
            throw status_error(response, fmt::format("it sent the wrong range, '{}'", range));
        }
        body_ = std::move(response.body);
        // A server may ignore the range and start again from the first byte.
        for (std::uint64_t surplus = partial ? 0 : offset_; surplus > 0;) {
            const std::size_t count = body_->read(scratch.first(std::min(surplus, scratch.size())));
            if (count == 0) {
                throw Error(ErrorKind::Transient,
                            fmt::format("{} was cut short", request_.url.redacted()));
            }
            surplus -= count;
        }
    }

    HttpRequest request_;
    std::function<HttpResponse(HttpRequest)> send_;
    Backoff backoff_;
    SourcePtr body_;
    std::uint64_t offset_ = 0;
};

}  // namespace

SourcePtr resumable_download(HttpRequest request, std::function<HttpResponse(HttpRequest)> send,
                             Reporter& reporter) {
    return std::make_unique<Download>(std::move(request), std::move(send), reporter);
}

}  // namespace graft
