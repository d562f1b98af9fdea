#pragma once

#include <memory>
#include <string>
#include <vector>

#include "registry/reference.hpp"
#include "support/http/message.hpp"
#include "support/progress.hpp"

namespace graft {

class RegistrySession;

/// The part of the distribution API that lists and deletes.
class RemoteTags {
public:
    RemoteTags(std::shared_ptr<RegistrySession> session, RepositoryName name, Reporter& reporter)
        : session_(std::move(session)), name_(std::move(name)), reporter_(&reporter) {}

    /// The tags are sorted.
    [[nodiscard]] Strings list() const;
    /// Deletes a tag but not its manifest. Returns false if this registry cannot do that.
    [[nodiscard]] bool try_delete_tag(const std::string& tag) const;
    /// Deletes a manifest with all its tags. A manifest that is gone already counts as deleted.
    void delete_manifest(const Digest& digest, bool is_hub = false) const;

private:
    [[nodiscard]] Url url(std::string_view path) const;
    /// Returns the status, which is a success or one of `tolerated`.
    [[nodiscard]] int send_delete(const std::string& reference,
                                  const std::vector<int>& tolerated) const;

    std::shared_ptr<RegistrySession> session_;
    RepositoryName name_;
    Reporter* reporter_;
};

}  // namespace graft
