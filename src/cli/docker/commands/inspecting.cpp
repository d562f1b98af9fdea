#include "cli/docker/inspection.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus image_inspect_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("IMAGE", "A name or an id in the local store", names);
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    Workspace workspace(Store::default_home(), console);
    return print_documents(
        names, format,
        [&](const std::string& name) { return describe_local_image(name, workspace); }, console);
}

ExitStatus container_inspect_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("CONTAINER", "A name or an id", names);
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    return print_documents(names, format, describe_container, console);
}

}  // namespace graft
