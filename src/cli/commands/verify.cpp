#include "publish/verify.hpp"

#include <fmt/core.h>

#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/help/mixups.hpp"
#include "cli/output.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

ExitStatus verify_command(CommandLine& line, Console& console) {
    std::string name;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME (in a registry), local:NAME or oci:DIR[:TAG]", name);
    declare_platform(line, platform);
    declare_laziness(line);
    line.parse();
    const Location location = parse_image_operand(name);
    Workspace workspace(Store::default_home(), console);
    const Image image = workspace.load(location, platform);
    const auto [rebuilt, differences] =
        in_context("verifying " + name, [&] { return verify_image(image, workspace); });
    if (differences.empty() || console.wants_json()) {
        print_image(
            display_name(location.place), image.digest(),
            {{"verified", differences.empty()}, {"rebuilt", rebuilt}, {"differences", differences}},
            console);
    }
    if (!differences.empty()) {
        console.error(
            fmt::format("{} is not what its recipe and lock give: {}", name,
                        join(differences, "; ")),
            "if you trust the image, check that the same versions of graft and git built it");
        return ExitStatus::Failed;
    }
    console.note(rebuilt == image.digest()
                     ? "verified: the rebuild has the same digest"
                     : "verified: the rebuild has the same files and config, compressed otherwise");
    return ExitStatus::Done;
}

}  // namespace graft
