#pragma once

#include "cli/commands.hpp"
#include "store/remove_image.hpp"

namespace graft {

/// Does what `docker rmi` does, which spares an image that a container uses unless `force` is set.
ExitStatus remove_as_docker(const Strings& names, bool force, Workspace& workspace,
                            Console& console);

/// Gives Docker's lines about entries that have just been removed.
Strings describe_removal(const std::vector<CatalogEntry>& removed, const Store& store);

}  // namespace graft
