#include "registry/remote/docker_hub.hpp"

#include <fmt/core.h>

#include "registry/remote/credentials.hpp"
#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

template <typename Decode>
auto decode_reply(const HttpResponse& response, const Decode& decode) {
    constexpr std::size_t kLargestReply = 32 * kMiB;
    return decode_json(read_all(*response.body, kLargestReply),
                       "the reply from " + response.url.redacted(), ErrorKind::Damaged, decode);
}

HttpResponse successful(HttpResponse response) {
    if (!response.ok()) {
        const Json reply = Json::parse(response.body_excerpt(), nullptr, false);
        const Json& message = member(reply, reply.contains("message") ? "message" : "detail");
        throw status_error(
            response, message.is_string() ? message.get<std::string>() : "",
            "check the repository's name, and run 'graft login' with a password, or with a "
            "token that may read, write and delete; an organisation's token needs Tag Admin and Image Delete");
    }
    return response;
}

HubTag decode_hub_tag(const Json& item) {
    const auto pushed = optional_member<std::string>(item, "tag_last_pushed");
    HubTag tag{.name = item.at("name").get<std::string>(),
               .digest = Digest::try_parse(optional_member<std::string>(item, "digest")),
               .pushed = parse_rfc3339(
                   pushed.empty() ? optional_member<std::string>(item, "last_updated") : pushed)};
    require_valid_tag(tag.name);
    return tag;
}

}  // namespace

DockerHub::DockerHub(Url api, RepositoryName name, HttpClient& http, Reporter& reporter)
    : api_(std::move(api)), name_(std::move(name)), http_(&http), reporter_(&reporter) {
    if (!api_.is_secure() && !api_.is_loopback()) {
        throw Error::bad_input("{} would expose the login", api_.redacted()).with_hint("use https");
    }
    with_retries(reporter, [&] { log_in(); });
}

void DockerHub::log_in() {
    const auto credentials = find_credentials(name_.registry);
    if (!credentials || credentials->password.empty()) {
        return;
    }
    const std::string body =
        compact_json({{"identifier", credentials->username}, {"secret", credentials->password}});
    const HttpResponse response =
        successful(http_->send({.method = "POST",
                                .url = api_.resolve("/v2/auth/token"),
                                .headers = {{"Content-Type", "application/json"}},
                                .body = string_opener(body),
                                .body_size = body.size(),
                                .body_is_secret = true}));
    token_ = decode_reply(
        response, [](const Json& reply) { return reply.at("access_token").get<std::string>(); });
}

HttpResponse DockerHub::send(HttpRequest request) {
    if (token_.empty() || request.url.origin() != api_.origin()) {
        return http_->send(std::move(request));
    }
    request.headers["Authorization"] = "Bearer " + token_;
    HttpResponse response = http_->send(request);
    if (response.status == 401) {  // the token lasts only minutes
        log_in();
        request.headers["Authorization"] = "Bearer " + token_;
        response = http_->send(std::move(request));
    }
    return response;
}

Url DockerHub::tags_in_namespace() const {
    const Cut path = cut(name_.path, "/");
    return api_.resolve(
        fmt::format("/v2/namespaces/{}/repositories/{}/tags", path.before, path.after));
}

std::vector<HubTag> DockerHub::tags() {
    std::vector<HubTag> tags;
    std::string next = tags_in_namespace().str() + "?page_size=100";
    const auto add_page = [&](const Json& page) {
        // The page is decoded whole first, since a damaged one is fetched again.
        const auto listed = transformed(page.at("results"), decode_hub_tag);
        next = optional_member<std::string>(page, "next");
        append(tags, listed);
    };
    for (PageCounter pages; !next.empty(); pages.add()) {
        with_refetches(*reporter_, [&] {
            decode_reply(successful(send({.url = api_.resolve(next)})), add_page);
        });
    }
    return tags;
}

void DockerHub::delete_tag(const std::string& tag) {
    // An organisation's token works on the first route alone, and the second is the older one.
    const Url current = api_.resolve(fmt::format("{}/{}", tags_in_namespace().str(), tag));
    const Url older = api_.resolve(fmt::format("/v2/repositories/{}/tags/{}/", name_.path, tag));
    with_retries(*reporter_, [&] {
        HttpResponse response = send({.method = "DELETE", .url = current});
        const int first = response.status;
        if (first == 404 || first == 405) {
            response = send({.method = "DELETE", .url = older});
        }
        const bool is_gone = response.status == 404 || (first == 404 && response.status == 403);
        if (!is_gone) {
            successful(std::move(response));
        }
    });
}

}  // namespace graft
