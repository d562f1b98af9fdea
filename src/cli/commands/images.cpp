#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {

ExitStatus images_command(CommandLine& line, Console& console) {
    line.parse();
    Workspace workspace(Store::default_home(), console);
    Json images = Json::array();
    Rows rows{{"NAME", "TAG", "DIGEST", "CREATED", "SIZE"}};
    for (const CatalogEntry& entry : workspace.store().catalog().entries()) {
        const Location location{.place = InStore{entry.name}, .selector = {.digest = entry.digest}};
        try {
            const Image image = workspace.load(location, std::nullopt);
            images.push_back(entry_as_json(entry));
            images.back().update({{"created", image.config.created()}, {"size", image.size()}});
            rows.push_back({entry.name.familiar(), entry.tag.empty() ? "<none>" : entry.tag,
                            entry.digest.str(), image.config.created(), format_size(image.size())});
        } catch (const Error& error) {
            console.warn(error.what());
        }
    }
    console.result(images, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
