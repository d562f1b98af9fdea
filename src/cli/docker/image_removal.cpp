#include "cli/docker/image_removal.hpp"

#include "cli/docker/for_each_name.hpp"
#include "cli/output.hpp"
#include "containers/unused.hpp"
#include "store/local_names.hpp"

namespace graft {
namespace {

void require_removable(const std::string& name, const std::vector<CatalogEntry>& entries,
                       bool force, const Store& store) {
    const Digest& image = entries.front().digest;
    const bool is_id = !store.catalog().find_by_id(name).empty();
    if (store.catalog().find_by_id(image.hex()).size() > entries.size()) {
        return;  // another name keeps the image
    }
    if (const auto user = container_of_image(image, store.home(), force);
        user && (is_id || !force)) {
        throw Error::bad_input("the container {} uses the image {}", user->record().name, name)
            .with_hint(force ? "stop it first" : "remove it first, or add --force");
    }
    if (!force &&
        set_of(entries, [](const CatalogEntry& entry) { return entry.name.str(); }).size() > 1) {
        throw Error::bad_input("the image {} has names in several repositories", name)
            .with_hint("remove it by name, or add --force");
    }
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
        const std::vector<CatalogEntry> entries = require_entries(name, store);
        require_removable(name, entries, force, store);
        append(lines,
               describe_removal(
                   remove_images(transformed(entries, &CatalogEntry::reference), workspace).entries,
                   store));
    });
    print_names(lines, console);
    return status;
}

Strings describe_removal(const std::vector<CatalogEntry>& removed, const Store& store) {
    Strings lines;
    for (const CatalogEntry& entry : removed) {
        if (!entry.tag.empty()) {
            lines.push_back(fmt::format("Untagged: {}:{}", entry.name.familiar(), entry.tag));
        }
    }
    for (const Digest& image : set_of(removed, &CatalogEntry::digest)) {
        if (store.catalog().find_by_id(image.hex()).empty() &&
            !container_of_image(image, store.home(), false)) {
            lines.push_back("Deleted: " + image.str());
        }
    }
    return lines;
}

}  // namespace graft
