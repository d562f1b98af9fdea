#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/help/mixups.hpp"
#include "cli/output.hpp"
#include "store/shared_indexes.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus index_command(CommandLine& line, Console& console) {
    std::string given;
    std::optional<RepositoryName> to;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME, local:NAME or oci:DIR[:TAG]", given);
    line.flag("--to REPOSITORY", "Where the indexes go (default: the image's own repository)",
              into(to, RepositoryName::parse));
    declare_platform(line, platform);
    line.parse();
    const Location location = parse_image_operand(given);
    if (!to && !std::holds_alternative<InRegistry>(location.place)) {
        throw Error::bad_input("{} is in no registry, and only a registry keeps indexes", given)
            .with_hint("name a repository with --to");
    }
    Workspace workspace(Store::default_home(), console);
    const Image image = workspace.load(location, platform);
    const RepositoryPtr repository = workspace.open(to ? InRegistry{*to} : location.place);
    const std::string tag = index_and_share(image, *repository, workspace);
    console.note("shared the indexes as {}:{}", repository->name(), tag);
    console.sum_up();
    return print_image(display_name(location.place), image.digest(),
                       {{"repository", repository->name()}, {"tag", tag}}, console);
}

}  // namespace graft
