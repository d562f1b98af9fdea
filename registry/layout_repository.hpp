#pragma once

#include <filesystem>

#include "registry/repository.hpp"

namespace graft {

/// Opens an OCI image layout. `prove_writable` creates the directory, and must precede any write.
RepositoryPtr open_layout(const std::filesystem::path& directory);

}  // namespace graft
