#pragma once

#include "audit/linking/loader.hpp"

namespace graft {

/// What a build did to the binaries of its base.
struct BinaryChanges {
    /// The image's binaries that the base lacks, and the base's that the image lacks.
    Binaries added;
    Binaries replaced;
    /// The added ones, and those that may have relied on something that has changed.
    Binaries affected;

    /// `has_same_paths` says that files are looked for where they were in the base.
    static BinaryChanges between(const Inventory& base, const Inventory& image,
                                 const Loader& loader, bool has_same_paths);
};

/// Lists the binaries of `one` that `other` does not have.
Binaries binaries_only_in(const Inventory& one, const Inventory& other);

}  // namespace graft
