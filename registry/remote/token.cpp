#include "registry/remote/token.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

HttpRequest refresh_request(const Challenge& challenge, const Scopes& scopes,
                            const std::string& identity_token) {
    const std::string form =
        fmt::format("grant_type=refresh_token&client_id=graft&refresh_token={}&service={}&scope={}",
                    percent_encode(identity_token), percent_encode(challenge.service),
                    percent_encode(join(scopes, " ")));
    return {.method = "POST",
            .url = Url::parse(challenge.realm),
            .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
            .body = string_opener(form),
            .body_size = form.size(),
            .body_is_secret = true};
}

HttpRequest plain_request(const Challenge& challenge, const Scopes& scopes,
                          const std::optional<Credentials>& credentials) {
    HttpRequest request{.url = Url::parse(challenge.realm)};
    if (!challenge.service.empty()) {
        request.url = request.url.with_query("service", challenge.service);
    }
    for (const std::string& scope : scopes) {
        request.url = request.url.with_query("scope", scope);
    }
    if (credentials && !credentials->password.empty()) {
        request.headers["Authorization"] = credentials->basic();
    }
    return request;
}

Token token_from(const Json& reply) {
    constexpr int kDefaultLifeSeconds = 60;
    constexpr double kLongestLifeSeconds = 86'400;
    const Json& expires_in = member(reply, "expires_in");
    const double stated = expires_in.is_number() ? expires_in.get<double>() : 0;
    const int life = static_cast<int>(std::clamp(stated, 0.0, kLongestLifeSeconds));
    Token token{
        .value = optional_member<std::string>(reply, "token"),
        .renew_at = std::chrono::steady_clock::now() +
                    std::chrono::milliseconds(500) * (life > 0 ? life : kDefaultLifeSeconds),
        .refresh_token = optional_member<std::string>(reply, "refresh_token")};
    if (token.value.empty()) {
        token.value = reply.at("access_token").get<std::string>();
    }
    return token;
}

}  // namespace

Token fetch_token(HttpClient& http, const Challenge& challenge, const Scopes& scopes,
                  const std::optional<Credentials>& credentials) {
    const bool refresh = credentials && !credentials->identity_token.empty();
    HttpResponse response =
        http.send(refresh ? refresh_request(challenge, scopes, credentials->identity_token)
                          : plain_request(challenge, scopes, credentials));
    if (refresh && response.status == 404) {  // the server has no OAuth
        response = http.send(plain_request(challenge, scopes, credentials));
    }
    if (Scopes plainer = scopes; response.status == 400) {
        // Quay refuses an action that it does not know, and lets those delete who may push.
        for (std::string& scope : plainer) {
            scope = replace_all(scope, ",delete", "");
        }
        if (plainer != scopes) {
            return fetch_token(http, challenge, plainer, credentials);
        }
    }
    if (!response.ok()) {
        throw status_error(response);
    }
    return decode_json(read_all(*response.body, kMiB), "the token server's reply",
                       ErrorKind::Transient, token_from);
}

}  // namespace graft
