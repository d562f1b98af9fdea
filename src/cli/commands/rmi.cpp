#include "cli/commands.hpp"
#include "cli/docker/image_removal.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "runtime/sandbox.hpp"
#include "store/remove_image.hpp"
#include "support/json.hpp"
#include "support/vectors.hpp"

namespace graft {

ExitStatus rmi_command(CommandLine& line, Console& console) {
    Strings given;
    bool force = false;
    line.operands("IMAGE", "NAME[:TAG], NAME@DIGEST or an id", given);
    line.flag("-f,--force", "Ignore one that is absent", force);
    bool always_holds = true;
    line.flag("--no-prune", "Keep the images that it was built on, as is always done",
              always_holds);
    line.parse();
    Sandbox::enter_for_deleting();
    Workspace workspace(Store::default_home(), console);
    if (line.acts_as_docker()) {
        return remove_as_docker(given, force, workspace, console);
    }
    std::vector<Reference> names;
    for (const std::string& name : given) {
        const auto entries = workspace.store().catalog().find_by_id(name);
        if (!entries.empty()) {
            append(names, transformed(entries, &CatalogEntry::reference));
        } else if (!force || !workspace.store().catalog().find_by_name_or_id(name).empty()) {
            names.push_back(parse_local_name(name));
        }
    }
    Json removed = Json::array();
    Rows rows;
    for (const CatalogEntry& entry : remove_images(names, workspace).entries) {
        removed.push_back(entry_as_json(entry));
        rows.push_back(
            {entry.name.familiar() + Selector{.tag = entry.tag, .digest = entry.digest}.suffix()});
    }
    console.result(removed, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
