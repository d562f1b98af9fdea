#include "cli/commands.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "runtime/sandbox.hpp"
#include "store/remove_image.hpp"
#include "support/json.hpp"
#include "support/vectors.hpp"

namespace graft {

ExitStatus rmi_command(CommandLine& line, Console& console) {
    Strings given;
    line.operands("IMAGE", "NAME[:TAG] or NAME@DIGEST", given);
    line.parse();
    Sandbox::enter_for_deleting();
    Workspace workspace(Store::default_home(), console);
    const auto names = transformed(given, parse_local_name);
    Json removed = Json::array();
    Rows rows;
    for (const CatalogEntry& entry : remove_images(names, workspace)) {
        removed.push_back(entry_as_json(entry));
        rows.push_back(
            {entry.name.familiar() + Selector{.tag = entry.tag, .digest = entry.digest}.suffix()});
    }
    console.result(removed, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
