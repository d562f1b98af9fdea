#pragma once

#include "build/stage_result.hpp"
#include "store/workspace.hpp"

namespace graft {

/// The results of a build's steps, in a registry or a layout. It has the form of an image whose
/// layers are those results, so that they are mounted, indexed and read lazily as any image's are.
class SharedCache {
public:
    /// Returns nothing, with a note or a warning, if the place has no cache of graft's.
    static std::optional<SharedCache> open(const Location& location, Workspace& workspace);
    /// Throws unless a cache can be written there, and without the loss of an image.
    static RepositoryPtr open_for_writing(const Location& location, Workspace& workspace);
    /// Replaces what the place has by the steps that led to `stages`.
    static void write(const std::vector<StageResult>& stages, const Location& location,
                      Workspace& workspace);

    /// Returns what the step added to a stage that had this lineage, or else nothing. A command can
    /// give other files each time, so a result fits only onto the very layers that it was made on.
    [[nodiscard]] std::vector<StageEntry> find(const Digest& key, const Digest& lineage) const;

    /// Takes the indexes of those layers that are the cache's, so that they need not be read whole.
    void fetch_indexes(const std::vector<Layer>& layers, Workspace& workspace) const;

private:
    SharedCache(RepositoryPtr repository, const Image& image);

    RepositoryPtr repository_;
    Digest digest_;
    /// The key is a step's key and the lineage before it.
    std::map<std::pair<Digest, Digest>, std::vector<StageEntry>> steps_;
};

}  // namespace graft
