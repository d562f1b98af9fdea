#pragma once

#include "containers/container.hpp"

namespace graft {

/// Each edit gives `repro` a new subject, and so a new container. This removes the stopped ones of
/// the same image's earlier drafts, unless the user has named them or changed their files.
void clear_containers_of_old_drafts(const Container& current, Workspace& workspace);

}  // namespace graft
