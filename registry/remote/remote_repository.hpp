#pragma once

#include <memory>

#include "registry/remote/fetch_cache.hpp"
#include "registry/repository.hpp"
#include "support/progress.hpp"

namespace graft {

class RegistrySession;

/// A repository in a registry, by the OCI distribution API. Transient failures are retried.
RepositoryPtr open_remote(std::shared_ptr<RegistrySession> session, RepositoryName name,
                          FetchCache cache, Reporter& reporter);

}  // namespace graft
