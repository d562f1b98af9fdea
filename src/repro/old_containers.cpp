#include "repro/old_containers.hpp"

#include "containers/unused.hpp"
#include "resolve/drafts.hpp"
#include "store/remove_image.hpp"
#include "support/text/strings.hpp"

namespace graft {

void clear_containers_of_old_drafts(const Container& current, Workspace& workspace) {
    const auto name_of = [](const Container& container) {
        return name_in(Location::parse(container.record().image).place);
    };
    std::vector<CatalogEntry> images;
    Strings changed;
    for (const Container& each : Container::list(workspace.store().home())) {
        const ContainerRecord& record = each.record();
        try {
            if (record.subject != record.name || name_of(each) != name_of(current) ||
                each.image_entry().digest == current.image_entry().digest || !each.exit_status() ||
                !is_draft(each.image_entry(), workspace)) {
                continue;
            }
            const FileLock lock = each.lock_start();
            if (each.process() || may_have_changes(each)) {
                changed.push_back(record.name);
            } else {
                images.push_back(each.image_entry());
                each.erase();
            }
        } catch (const Error&) {
            // Ignored: another process is removing it, or its files are of another id mapping.
        }
    }
    if (!images.empty()) {
        free_files_of(images, workspace.store());
    }
    if (!changed.empty()) {
        workspace.reporter().note(
            "containers of earlier edits stay, since their files may have been changed: {}; 'graft rm' removes them",
            list_briefly(changed));
    }
}

}  // namespace graft
