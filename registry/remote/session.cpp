#include "registry/remote/session.hpp"

#include <fmt/core.h>

#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// What a JSON error body says. Any other body says nothing worth showing.
struct Complaint {
    std::string text;
    /// graft verifies what it sends, so the damage happened on the way or at the registry.
    bool is_damaged_upload = false;
    bool is_missing_blob = false;
};

Complaint complaint_in(const HttpResponse& response) {
    Complaint complaint;
    const Json body = Json::parse(response.body_excerpt(), nullptr, false);
    for (const Json& error : member(body, "errors")) {
        const Json& code = member(error, "code");
        const Json& message = member(error, "message");
        if (code.is_string() && message.is_string()) {
            complaint.text += fmt::format("{}{} ({})", complaint.text.empty() ? "" : "; ",
                                          message.get<std::string>(), code.get<std::string>());
        }
        if (code == "DIGEST_INVALID" || code == "SIZE_INVALID" || code == "BLOB_UPLOAD_INVALID") {
            complaint.is_damaged_upload = true;
        }
        if (code == "MANIFEST_BLOB_UNKNOWN" || code == "BLOB_UNKNOWN") {
            complaint.is_missing_blob = true;
        }
    }
    return complaint;
}

}  // namespace

std::string scope_for(const RepositoryName& name, std::string_view actions) {
    return fmt::format("repository:{}:{}", name.path, actions);
}

RegistrySession::RegistrySession(std::string registry, HttpClient& http, Reporter& reporter,
                                 std::optional<Credentials> credentials)
    : registry_(std::move(registry)),
      http_(&http),
      reporter_(&reporter),
      credentials_(std::move(credentials)) {}

Url RegistrySession::url(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    if (!root_) {
        root_ = in_context("connecting to " + registry_,
                           [&] { return with_retries(*reporter_, [&] { return connect(); }); });
    }
    return root_->resolve(path);
}

Url RegistrySession::connect() {
    const std::string host = registry_ == kDockerHub ? "registry-1.docker.io" : registry_;
    Url root = Url::parse(fmt::format("https://{}/v2/", host));
    std::optional<HttpResponse> response;
    if (root.is_loopback()) {
        // A local registry may speak plain HTTP. A server that wants TLS answers 400, or hangs up.
        const Url plain = Url::parse(fmt::format("http://{}/v2/", host));
        try {
            response = http_->send({.url = plain});
        } catch (const Error&) {
            // Ignored: HTTPS is tried next.
        }
        if (response && response->status != 400) {
            root = plain;
        }
    }
    if (!response || root.is_secure()) {
        response = http_->send({.url = root});
    }
    if (response->status == 401) {
        accept_challenge(*response);
    } else if (!response->ok()) {
        throw status_error(*response, complaint_in(*response).text,
                           "check that this is the address of a container registry");
    }
    return root;
}

HttpResponse RegistrySession::send(HttpRequest request, const Scopes& scopes) {
    // Two renewals: one for a scope that the registry adds, one for a token that expired.
    constexpr int kMaxRenewals = 2;
    const std::string origin = url("/").origin();
    if (request.url.origin() != origin) {
        return http_->send(std::move(request));
    }
    for (int renewals = 0;; ++renewals) {
        const auto header = authorization(scopes);
        if (header) {
            request.headers["Authorization"] = *header;
        }
        HttpResponse response = http_->send(request);
        // A challenge from wherever a redirect led is not the registry's, and gets no answer.
        const bool may_repeat = response.url.origin() == origin && renewals < kMaxRenewals;
        const bool is_refused = response.status == 401 || response.status == 403;
        if (!may_repeat || !is_refused || !prepare_retry(response, scopes, header)) {
            return response;
        }
    }
}

void RegistrySession::accept_challenge(const HttpResponse& response) {
    auto challenge = parse_challenge(response.header("www-authenticate").value_or(""));
    if (!challenge) {
        return;
    }
    if (challenge->scheme == Challenge::Scheme::Bearer) {
        const Url realm = Url::parse(challenge->realm);
        if (!realm.is_secure() && !(realm.is_loopback() && response.url.is_loopback())) {
            throw Error::failed("{} wants logins sent to {}, which is not encrypted", registry_,
                                realm.redacted());
        }
    }
    if (!challenge_) {
        reload_credentials();
    }
    challenge_ = std::move(challenge);
}

std::optional<std::string> RegistrySession::authorization(const Scopes& scopes) {
    const std::scoped_lock lock(mutex_);
    if (!challenge_) {
        return std::nullopt;
    }
    if (challenge_->scheme == Challenge::Scheme::Basic) {
        return credentials_ ? std::optional(credentials_->basic()) : std::nullopt;
    }
    if (credentials_ && !credentials_->registry_token.empty()) {
        return "Bearer " + credentials_->registry_token;
    }
    Grant& grant = grants_[scopes];
    if (!grant.token || std::chrono::steady_clock::now() >= grant.token->renew_at) {
        Scopes wanted = scopes;
        append(wanted, grant.extra_scopes);
        grant.token = new_token(*challenge_, wanted);
    }
    return "Bearer " + grant.token->value;
}

bool RegistrySession::prepare_retry(const HttpResponse& response, const Scopes& scopes,
                                    const std::optional<std::string>& refused) {
    const std::scoped_lock lock(mutex_);
    if (response.status == 401) {
        accept_challenge(response);
    }
    // ECR answers an expired password with 403 and no challenge.
    if (challenge_ && challenge_->scheme == Challenge::Scheme::Basic) {
        reload_credentials();
        return credentials_ && refused != credentials_->basic();
    }
    if (!challenge_ || response.status != 401) {
        return false;
    }
    Grant& grant = grants_[scopes];
    if (grant.token && refused == "Bearer " + grant.token->value) {
        grant.token.reset();  // otherwise another thread has renewed it already
    }
    for (const std::string_view scope : split(challenge_->scope, ' ')) {
        if (!scope.empty() && !contains(scopes, scope) && !contains(grant.extra_scopes, scope)) {
            grant.extra_scopes.emplace_back(scope);
            grant.token.reset();
        }
    }
    return true;
}

/// A helper's password can expire during a long job. Returns whether there is another now.
bool RegistrySession::reload_credentials() {
    if (credentials_given_) {
        return false;
    }
    const auto previous = std::exchange(credentials_, find_credentials(registry_));
    return credentials_ && credentials_ != previous;
}

Token RegistrySession::new_token(const Challenge& challenge, const Scopes& scopes) {
    try {
        Token token = fetch_token(*http_, challenge, scopes, credentials_);
        if (credentials_ && !token.refresh_token.empty()) {
            credentials_->identity_token = token.refresh_token;
        }
        return token;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Denied) {
            throw;
        }
        throw reload_credentials() ? Error(ErrorKind::Transient, error.what()) : refusal(error);
    }
}

Error RegistrySession::refusal(const Error& cause) const {
    return {
        ErrorKind::Denied,
        fmt::format("{} refused access {}: {}", registry_,
                    credentials_ ? "with the credentials given" : "without a login", cause.what()),
        fmt::format("check the repository's name, and run 'graft login {}' as a user who has "
                    "access to it",
                    registry_)};
}

Error RegistrySession::failure(const HttpResponse& response) {
    const Complaint complaint = complaint_in(response);
    Error error = status_error(response, secrets().mask(complaint.text));
    if (complaint.is_damaged_upload && error.kind() == ErrorKind::Failed) {
        return {ErrorKind::Transient, error.what()};
    }
    // Some registries report a missing blob for a range that they do not understand.
    if (complaint.is_missing_blob && response.status != 416 && error.kind() == ErrorKind::Failed) {
        return {ErrorKind::NotFound, error.what()};
    }
    if (response.status == 429 &&
        response.header("ratelimit-remaining").value_or("").starts_with("0;")) {
        // Docker Hub's pull quota, which takes hours to come back.
        return {ErrorKind::Failed, error.what(), "log in for a larger pull quota, or wait"};
    }
    if (error.kind() != ErrorKind::Denied) {
        return error;
    }
    if (response.url.origin() != url("/").origin()) {
        // A signed URL has expired, and the registry will give a new one.
        return {ErrorKind::Transient, error.what()};
    }
    const std::scoped_lock lock(mutex_);
    return refusal(error);
}

/// A server may quote the request that it refuses.
Secrets RegistrySession::secrets() {
    const std::scoped_lock lock(mutex_);
    Secrets secrets;
    if (credentials_) {
        secrets.add(credentials_->password);
        secrets.add(credentials_->basic());
        secrets.add(credentials_->identity_token);
        secrets.add(credentials_->registry_token);
    }
    for (const auto& [scopes, grant] : grants_) {
        secrets.add(grant.token ? grant.token->value : "");
    }
    return secrets;
}

HttpResponse RegistrySession::expect(HttpRequest request, const Scopes& scopes) {
    HttpResponse response = send(std::move(request), scopes);
    if (!response.ok()) {
        throw failure(response);
    }
    return response;
}

void RegistrySession::verify_login() {
    with_retries(*reporter_, [&] { expect({.url = url("/v2/")}, {}); });
}

}  // namespace graft
