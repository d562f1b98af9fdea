#include "cli/docker/inspection.hpp"

#include "cli/docker/documents.hpp"
#include "cli/docker/for_each_name.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus print_documents(const Strings& names, const FormatFlag& format,
                           const Describer& describe, Console& console) {
    Json documents = Json::array();
    const ExitStatus status = for_each_name(
        names, console, [&](const std::string& name) { documents.push_back(describe(name)); });
    console.result(format.describe(documents));
    return status;
}

Json describe_local_image(const std::string& name, Workspace& workspace) {
    const CatalogEntry entry = require_entries(name, workspace.store()).front();
    return image_document(workspace.load(entry),
                          workspace.store().catalog().find_by_id(entry.digest.hex()));
}

Json describe_container(const std::string& name) {
    return container_document(Container::find(Store::default_home(), name));
}

std::optional<Container> container_called(const std::string& name) {
    return find_by(Container::list(Store::default_home()), true, [&](const Container& each) {
        return each.record().name == name ||
               (name.starts_with(each.short_id()) && each.id().starts_with(name));
    });
}

}  // namespace graft
