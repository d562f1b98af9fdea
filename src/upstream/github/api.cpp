#include "upstream/github/api.hpp"

#include <algorithm>

#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"
#include "support/time.hpp"

namespace graft {
namespace {

constexpr std::size_t kLargestReply = 32 * kMiB;

Url root_from_environment() {
    std::string text = environment_variable("GITHUB_API_URL").value_or("https://api.github.com");
    return in_context("GITHUB_API_URL",
                      [&] { return Url::parse(text.append(text.ends_with('/') ? "" : "/")); });
}

std::string token_from_environment() {
    const auto token = environment_variable("GITHUB_TOKEN");
    return std::string(trim(token.value_or(environment_variable("GH_TOKEN").value_or(""))));
}

std::string message_of(const HttpResponse& response) {
    const Json body = Json::parse(response.body_excerpt(), nullptr, false);
    const Json& message = member(body, "message");
    return message.is_string() ? message.get<std::string>() : "";
}

Error throttled(const Error& cause, std::chrono::seconds wait) {
    Error error(ErrorKind::Throttled, cause.what(), "GitHub is limiting requests; try again later");
    error.set_retry_after(wait);
    return error;
}

}  // namespace

GitHubApi::GitHubApi(Workspace& workspace)
    : root_(root_from_environment()), token_(token_from_environment()), workspace_(&workspace) {}

Url GitHubApi::url(const std::string& path) const {
    return Url::parse(root_.str() + path.substr(1));
}

bool GitHubApi::serves_artifact(const Url& url) const {
    std::string_view path = url.redacted();
    return consume_prefix(path, root_.redacted()) &&
           glob_matches("repos/*/*/actions/artifacts/*/zip", path);
}

HttpResponse GitHubApi::send(HttpRequest request) {
    request.headers.try_emplace("Accept", "application/vnd.github+json");
    request.headers["X-GitHub-Api-Version"] = "2022-11-28";
    if (!token_.empty() && request.url.origin() == root_.origin()) {
        if (!root_.is_secure() && !root_.is_loopback()) {
            throw Error::bad_input("GITHUB_API_URL is {}, which would expose the token",
                                   root_.redacted())
                .with_hint("use https");
        }
        request.headers["Authorization"] = "Bearer " + token_;
    }
    HttpResponse response = workspace_->http().send(std::move(request));
    if (!response.ok()) {
        throw failure(response);
    }
    return response;
}

std::string GitHubApi::get_text(const Url& url, const std::string& media_type) {
    return with_retries(workspace_->reporter(), [&] {
        return read_all(*send({.url = url, .headers = {{"Accept", media_type}}}).body,
                        kLargestReply);
    });
}

std::optional<Url> GitHubApi::get_json(const Url& url, const Decoder& decode) {
    return with_refetches(workspace_->reporter(), [&] {
        const HttpResponse response = send({.url = url});
        decode_json(read_all(*response.body, kLargestReply), "the reply from " + url.redacted(),
                    ErrorKind::Damaged, decode);
        return response.next_page();
    });
}

Error GitHubApi::failure(const HttpResponse& response) {
    const std::string message = message_of(response);
    Error error = status_error(response, message);
    if (response.url.origin() != root_.origin()) {
        // A download's signed URL lasts a minute, and the API will give a new one.
        return error.kind() == ErrorKind::Denied ? Error(ErrorKind::Transient, error.what())
                                                 : error;
    }
    if (response.status == 403 || response.status == 429) {
        if (response.header("retry-after")) {
            return throttled(error, error.retry_after());
        }
        if (response.header("x-ratelimit-remaining") == "0") {
            return exhausted(response, error);
        }
        if (response.status == 429 || contains(to_lower(message), "secondary rate limit")) {
            const auto doubled =
                std::min<std::chrono::seconds>(2 * next_secondary_wait_, kLongestRetryDelay);
            return throttled(error, std::exchange(next_secondary_wait_, doubled));
        }
    }
    if (error.kind() == ErrorKind::Denied) {
        return {
            ErrorKind::Denied, error.what(),
            token_.empty()
                ? "set GITHUB_TOKEN or GH_TOKEN; artifacts need one even in a public repository"
                : "check that the token is valid, and may read this repository and its Actions"};
    }
    if (response.status == 410) {
        return {ErrorKind::NotFound, error.what(),
                "it has expired; choose a newer commit, or run the workflow again"};
    }
    if (response.status == 404 || response.status == 422) {  // the latter is an unknown ref
        return {ErrorKind::NotFound, error.what(),
                "check the names; a private repository needs a GITHUB_TOKEN that may read it"};
    }
    return error;
}

Error GitHubApi::exhausted(const HttpResponse& response, const Error& cause) const {
    const auto reset = static_cast<UnixTime>(std::min<std::uint64_t>(
        parse_unsigned(response.header("x-ratelimit-reset").value_or("")).value_or(0), UINT32_MAX));
    const std::chrono::seconds wait(reset - now() + 1);
    if (wait <= kLongestRetryDelay) {
        return throttled(cause, wait);
    }
    return Error::failed("GitHub's rate limit is used up until {}: {}", to_rfc3339(reset),
                         cause.what())
        .with_hint(token_.empty() ? "set GITHUB_TOKEN or GH_TOKEN for a far higher limit"
                                  : "wait until then, or build from a lock with --lock");
}

}  // namespace graft
