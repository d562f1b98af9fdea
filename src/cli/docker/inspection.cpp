#include "cli/docker/inspection.hpp"

#include "cli/container_names.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/for_each_name.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

ExitStatus print_documents(const Strings& names, const FormatFlag& format,
                           const Describer& describe, Console& console) {
    Json documents = Json::array();
    std::string text;
    const bool is_by_template = format.is_set() && !format.is_json();
    const ExitStatus status = for_each_name(names, console, [&](const std::string& name) {
        const Json& document = documents.emplace_back(describe(name));
        text += is_by_template ? format.describe(document) : "";
    });
    if (!is_by_template) {
        text =
            documents.dump(format.is_json() ? -1 : 4, ' ', false, Json::error_handler_t::replace) +
            "\n";
    }
    console.result(documents, text.empty() ? "\n" : text);
    return status;
}

Json describe_local_image(const std::string& name, Workspace& workspace) {
    const CatalogEntry entry = require_entries(name, workspace.store()).front();
    return image_document(workspace.load(entry),
                          names_of(entry.digest, workspace.store().catalog().entries()));
}

Json describe_container(const std::string& name) {
    return container_document(find_container(name));
}

bool is_container(std::string_view name, std::size_t shortest_id) {
    consume_prefix(name, "/");
    return std::ranges::any_of(Container::list(Store::default_home()), [&](const Container& each) {
        return each.record().name == name ||
               (name.size() >= shortest_id && each.id().starts_with(name));
    });
}

}  // namespace graft
