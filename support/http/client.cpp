#include "support/http/client.hpp"

#include <fmt/core.h>

#include "support/http/exchange.hpp"

namespace graft {
namespace {

bool should_follow(const HttpRequest& request, int status) {
    const bool keeps_method = status == 307 || status == 308;
    const bool only_reads = request.method == "GET" || request.method == "HEAD";
    return request.follows_redirects &&
           (keeps_method || (only_reads && status >= 301 && status <= 303));
}

}  // namespace

HttpClient::HttpClient() : pool_(std::make_unique<ConnectionPool>()) {}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(HttpRequest request) {
    constexpr int kMaxRedirects = 10;
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
        HttpResponse response = exchange(*pool_, request);
        if (!response.header("location") || !should_follow(request, response.status)) {
            return response;
        }
        Url next = response.location();
        if (next.origin() != request.url.origin()) {
            if (request.body_is_secret) {
                return response;
            }
            request.headers.erase("Authorization");
        }
        request.url = std::move(next);
    }
    throw Error(ErrorKind::Failed, fmt::format("{} redirects in a loop", request.url.redacted()));
}

}  // namespace graft
