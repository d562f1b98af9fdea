#pragma once

#include <filesystem>

#include "registry/repository.hpp"

namespace graft {

/// An OCI image layout. The directory is made when `prove_writable` is called, which must come
/// before any write.
RepositoryPtr open_layout(const std::filesystem::path& directory);

}  // namespace graft
