#include <fmt/core.h>

#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/output.hpp"
#include "report/diff/image_diff.hpp"
#include "support/json.hpp"

namespace graft {

ExitStatus diff_command(CommandLine& line, Console& console) {
    PullFlag pull(line);
    std::string from;
    std::string to;
    bool lists_all = false;
    std::optional<Platform> platform;
    line.operand("FROM", "The earlier image", from);
    line.operand("TO", "The later one", to);
    line.flag("-a,--all", "List every file, and not just the largest changes", lists_all);
    declare_platform(line, platform);
    declare_laziness(line);
    line.parse();
    Workspace workspace(Store::default_home(), console);
    const auto find = [&](const std::string& name) {
        const Location location = pull.locate(name, workspace);
        const Image image = workspace.find(location, platform);
        return NamedImage{
            .name = fmt::format("{}@{}", display_name(location.place), image.digest().str()),
            .image = image};
    };
    const NamedImage earlier = find(from);
    const ImageDiff diff = diff_images(earlier, find(to), MissingIndexes::ReadLayers, workspace);
    std::string text = format_table({{"From", diff.from}, {"To", diff.to}});
    const std::vector<Section> sections = sections_of(diff);
    for (const Section& section : sections) {
        text += as_terminal_text(section, lists_all || !section.is_folded);
    }
    if (diff.rewritten > 0) {
        text += fmt::format(
            "\nFiles of the same size in different layers, which may or may not differ: {}\n",
            diff.rewritten);
    } else if (sections.empty()) {
        text += "\nNo differences\n";
    }
    console.result(diff, text);
    return ExitStatus::Done;
}

}  // namespace graft
