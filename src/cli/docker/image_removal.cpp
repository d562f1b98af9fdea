#include "cli/docker/image_removal.hpp"

#include "cli/docker/documents.hpp"
#include "cli/docker/for_each_name.hpp"
#include "cli/output.hpp"
#include "containers/unused.hpp"
#include "store/local_names.hpp"

namespace graft {
namespace {

/// Removes the last names of an image. One that a container uses stays, dangling, unless it was
/// given by its id.
RemovedImages remove_whole(const std::string& name, const Digest& image, bool force,
                           Workspace& workspace) {
    const Catalog& catalog = workspace.store().catalog();
    const fs::path& home = workspace.store().home();
    const std::vector<CatalogEntry> entries = catalog.find_by_id(image.hex());
    const bool is_id = !catalog.find_by_id(name).empty();
    if (const auto user = container_of_image(image, home, force); user && (is_id || !force)) {
        throw Error::bad_input("the container {} uses the image {}", user->record().name, name)
            .with_hint(force ? "stop it first" : "remove it first, or add --force");
    }
    if (is_id && !force && names_of(image, entries).size() > 1) {
        throw Error::bad_input("the image {} has several names", name)
            .with_hint("remove it by name, or add --force");
    }
    RemovedImages removed =
        remove_images(transformed(entries, &CatalogEntry::reference), workspace);
    if (!is_id && container_of_image(image, home, false)) {
        catalog.add(
            {.name = entries.front().name, .digest = image, .borrowed = entries.front().borrowed});
    }
    return removed;
}

RemovedImages remove_one(const std::string& name, bool force, Workspace& workspace) {
    const Store& store = workspace.store();
    const std::vector<CatalogEntry> entries = require_entries(name, store);
    const Digest& image = entries.front().digest;
    const bool has_other_names =
        names_of(image, store.catalog().entries()).size() > names_of(image, entries).size();
    return has_other_names
               ? remove_images(transformed(entries, &CatalogEntry::reference), workspace)
               : remove_whole(name, image, force, workspace);
}

}  // namespace

ExitStatus remove_as_docker(const Strings& names, bool force, Workspace& workspace,
                            Console& console) {
    const Store& store = workspace.store();
    Strings lines;
    const ExitStatus status = for_each_name(names, console, [&](const std::string& name) {
        if (force && store.catalog().find_by_name_or_id(name).empty()) {
            console.warn("the store has no image {}", name);
            return;
        }
        append(lines, describe_removal(remove_one(name, force, workspace).entries, store));
    });
    print_names(lines, console);
    return status;
}

Strings describe_removal(const std::vector<CatalogEntry>& removed, const Store& store) {
    Strings lines;
    for (const CatalogEntry& entry : removed) {
        if (entry.is_name()) {
            lines.push_back("Untagged: " +
                            (entry.tag.empty() ? dockers_digest(entry) : dockers_tag(entry)));
        }
    }
    for (const Digest& image : set_of(removed, &CatalogEntry::digest)) {
        if (store.catalog().find_by_id(image.hex()).empty()) {
            lines.push_back("Deleted: " + image.str());
        }
    }
    return lines;
}

}  // namespace graft
