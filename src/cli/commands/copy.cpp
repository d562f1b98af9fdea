#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/help/mixups.hpp"
#include "cli/output.hpp"
#include "publish/copy_image.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus copy_command(CommandLine& line, Console& console) {
    std::string source;
    std::string destination;
    CopyOptions options;
    line.operand(
        "SOURCE",
        "NAME (in a registry), local:NAME, oci:DIR[:TAG], docker-daemon:NAME or docker-archive:FILE",
        source);
    line.operand("DEST", "The same forms", destination);
    declare_platform(line, options.platform);
    declare_sharing(line, options.share_indexes);
    declare_laziness(line);
    line.parse();
    const Location from = parse_image_operand(source);
    const Location to = Location::parse(destination);
    Workspace workspace(Store::default_home(), console);
    ImageOutcome outcome{.title = "Copied",
                         .name = to_string(to.place),
                         .digest = copy_image(from, to, options, workspace)};
    if (!to.selector.tag.empty()) {
        outcome.tags = {to.selector.tag};
    }
    return report_image(outcome, {}, console);
}

}  // namespace graft
