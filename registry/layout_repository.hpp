#pragma once

#include "registry/repository.hpp"
#include "support/types.hpp"

namespace graft {

/// Opens an OCI image layout. `prove_writable` creates the directory, and must precede any write.
RepositoryPtr open_layout(const fs::path& directory);

}  // namespace graft
