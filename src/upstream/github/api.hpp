#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <optional>
#include <string>

#include "store/workspace.hpp"

namespace graft {

/// Requests to GitHub's REST API at `GITHUB_API_URL`, with `GITHUB_TOKEN` or `GH_TOKEN`. The token
/// goes to that origin alone. No recipe, lock or image can name another.
class GitHubApi {
public:
    using Decoder = std::function<void(const nlohmann::json&)>;

    explicit GitHubApi(Workspace& workspace);

    /// `path` starts with a slash.
    [[nodiscard]] Url url(const std::string& path) const;
    /// Whether `url` is this API's address for downloading an artifact.
    [[nodiscard]] bool serves_artifact(const Url& url) const;

    [[nodiscard]] bool has_token() const { return !token_.empty(); }

    /// Makes one attempt, and throws if it fails. A rate limit's error says how long to wait.
    HttpResponse send(HttpRequest request);

    /// `get_text` and `get_json` retry, and wait out a rate limit that ends within minutes.
    std::string get_text(const Url& url, const std::string& media_type);
    /// Returns where the next page is, if there is one.
    std::optional<Url> get_json(const Url& url, const Decoder& decode);

private:
    [[nodiscard]] Error failure(const HttpResponse& response);
    [[nodiscard]] Error exhausted(const HttpResponse& response, const Error& cause) const;

    Url root_;
    std::string token_;
    Workspace* workspace_;
    std::chrono::seconds next_secondary_wait_{60};
};

}  // namespace graft
