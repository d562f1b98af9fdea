#pragma once

#include <functional>
#include <optional>

#include "registry/descriptor.hpp"
#include "registry/reference.hpp"
#include "registry/remote/session.hpp"

namespace graft {

/// Uploads one blob to a repository, over as many attempts as that takes.
class BlobUpload {
public:
    BlobUpload(RegistrySession& session, const RepositoryName& name, Reporter& reporter);

    /// Opens the upload, if that has not been done.
    const Url& location();
    /// Returns false if the registry opened an upload instead, which is then cancelled.
    bool mount(const Digest& blob, const RepositoryName& from);
    /// A failure to cancel is ignored, since not every registry allows it.
    void cancel();

    /// Sends one PATCH with no range and an empty PUT, as Docker does; chunks fail on GHCR and ECR.
    /// If this single attempt fails, `finish` can take over.
    void stream(const Opener& content, const std::function<Descriptor()>& describe);
    /// Sends one PUT, the most widely supported form. After a break it asks `has_arrived`, in case
    /// only the reply was lost, and then resumes at the registry's offset or starts a new upload.
    void finish(const Descriptor& blob, const Opener& content,
                const std::function<bool()>& has_arrived);

private:
    HttpResponse send(HttpRequest request);
    /// Returns how many bytes the registry has kept from an earlier attempt.
    std::uint64_t ask_offset(std::uint64_t size);
    void send_rest(const Descriptor& blob, const Opener& content, std::uint64_t offset);
    void throw_if_transient(const HttpResponse& response);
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
