#pragma once

#include "store/workspace.hpp"

// A draft is an image of uncommitted edits, or of a failed command's state. Each edit makes
// another, so unlike other images they do not wait for `gc`.
namespace graft {

inline constexpr const char* kFailureLabel = "graft.failed-command";

/// An image that the store cannot read is no draft.
bool is_draft(const CatalogEntry& entry, Workspace& workspace);

/// Notes which images have no tag before a change to the catalog, to clear the drafts among them
/// after it.
class DraftSweep {
public:
    explicit DraftSweep(Workspace& workspace);

    /// If another image of this name has come to be without a tag, the earlier drafts go. So the
    /// latest always stays, and so does `built`. A container keeps its own image.
    void finish(const RepositoryName& name, const Digest& built) const;

private:
    Workspace* workspace_;
    std::vector<CatalogEntry> old_;
};

}  // namespace graft
