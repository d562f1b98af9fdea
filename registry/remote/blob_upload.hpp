#pragma once

#include <functional>
#include <optional>

#include "registry/descriptor.hpp"
#include "registry/reference.hpp"
#include "registry/remote/session.hpp"

namespace graft {

/// One blob's way into a repository, over as many attempts as that takes.
class BlobUpload {
public:
    BlobUpload(RegistrySession& session, const RepositoryName& name, Reporter& reporter);

    /// Opens the upload, if that has not been done.
    const Url& location();
    /// False if the registry opened an upload instead, which is then cancelled.
    bool mount(const Digest& blob, const RepositoryName& from);
    /// Not every registry allows it, and all of them clear unused uploads in time.
    void cancel();

    /// One PATCH with no range and an empty PUT, as Docker does it; chunks fail on GHCR and ECR.
    /// It makes one attempt, after which `finish` can take over.
    void stream(const Opener& content, const std::function<Descriptor()>& describe);
    /// One PUT, the form that registries support most widely. After a break it goes on from the
    /// registry's offset, or else in a new upload: the old one may hold some of the bytes.
    /// But first it asks `has_arrived`, since it may be only the reply that was lost.
    void finish(const Descriptor& blob, const Opener& content,
                const std::function<bool()>& has_arrived);

private:
    HttpResponse send(HttpRequest request);
    HttpResponse expect(HttpRequest request);
    /// How many bytes of an earlier attempt can be built on.
    std::uint64_t ask_offset(std::uint64_t size);
    void send_rest(const Descriptor& blob, const Opener& content, std::uint64_t offset);
    void throw_if_passing(const HttpResponse& response);
    void close(const Digest& digest, Opener content, std::uint64_t size);

    RegistrySession* session_;
    std::string path_;
    Scopes scopes_;
    Reporter* reporter_;
    std::optional<Url> location_;
    /// The first refusal may be of an offset that was still growing when we asked.
    int refusals_left_ = 2;
};

}  // namespace graft
