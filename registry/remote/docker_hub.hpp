#pragma once

#include <string>
#include <vector>

#include "registry/reference.hpp"
#include "support/http/client.hpp"
#include "support/progress.hpp"
#include "support/time.hpp"

namespace graft {

inline constexpr std::string_view kDockerHubApi = "https://hub.docker.com";

struct HubTag {
    std::string name;
    /// Docker Hub has no digest for some old tags.
    std::optional<Digest> digest;
    std::optional<UnixTime> pushed;
};

/// Docker Hub's own API for a repository, since its registry can neither date nor delete a tag.
class DockerHub {
public:
    /// Uses the login of the repository's registry, if there is one.
    DockerHub(Url api, RepositoryName name, HttpClient& http, Reporter& reporter);

    std::vector<HubTag> tags();
    void delete_tag(const std::string& tag);

private:
    [[nodiscard]] Url tags_in_namespace() const;
    void log_in();
    /// Makes one attempt, and returns the response whatever its status.
    HttpResponse send(HttpRequest request);

    Url api_;
    RepositoryName name_;
    HttpClient* http_;
    Reporter* reporter_;
    std::string token_;
};

}  // namespace graft
