#include "resolve/drafts.hpp"

#include "resolve/build_record.hpp"
#include "store/remove_image.hpp"

namespace graft {

bool is_draft(const CatalogEntry& entry, Workspace& workspace) {
    try {
        const ImageConfig config = workspace.read(entry).config;
        const auto record = BuildRecord::find_in(config);
        // The first release promised to keep such images until `gc`.
        return record ? record->lock.rules > BuildRules::First && record->lock.has_edits()
                      : config.settings().labels.contains(kFailureLabel);
    } catch (const Error&) {
        return false;
    }
}

DraftSweep::DraftSweep(Workspace& workspace)
    : workspace_(&workspace),
      old_(filtered(workspace.store().catalog().entries(), std::not_fn(&CatalogEntry::is_name))) {}

void DraftSweep::finish(const RepositoryName& name, const Digest& built) const {
    Store& store = workspace_->store();
    const auto nameless = filtered(store.catalog().entries(), [&](const CatalogEntry& entry) {
        return entry.name == name && !entry.is_name();
    });
    const auto is_old = [&](const CatalogEntry& entry) {
        return entry.digest != built && contains(old_, entry.digest, &CatalogEntry::digest);
    };
    if (std::ranges::all_of(nameless, is_old)) {
        return;
    }
    const auto drafts = filtered(nameless, [&](const CatalogEntry& entry) {
        return is_old(entry) && is_draft(entry, *workspace_);
    });
    if (!drafts.empty()) {
        store.catalog().remove_untagged(drafts);
        free_files_of(drafts, store);
    }
}

}  // namespace graft
