// The commands that show images, or remove them.

#include <fmt/core.h>

#include "cli/inputs.hpp"
#include "store/remove_image.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

Json image_as_json(const std::string& name, const Image& image) {
    Json layers = Json::array();
    for (const Layer& layer : image.layers) {
        layers.push_back({{"digest", layer.blob.digest.str()},
                          {"diff_id", layer.diff_id.str()},
                          {"media_type", layer.blob.media_type},
                          {"size", layer.blob.size}});
    }
    return {{"image", name},
            {"digest", image.digest().str()},
            {"media_type", image.manifest.descriptor().media_type},
            {"platform", image.config.platform().str()},
            {"created", image.config.created()},
            {"size", image.size()},
            {"labels", image.config.settings().labels},
            {"layers", layers},
            {"config", parse_json(image.config.bytes())}};
}

Rows image_as_rows(const std::string& name, const Image& image) {
    const RunSettings& settings = image.config.settings();
    const auto arguments = [](const std::vector<std::string>& list) {
        return list.empty() ? "" : compact_json(list);
    };
    Rows rows{{"image", name},
              {"platform", image.config.platform().str()},
              {"created", image.config.created()},
              {"size", format_size(image.size())},
              {"user", settings.user},
              {"workdir", settings.workdir},
              {"entrypoint", arguments(settings.entrypoint)},
              {"cmd", arguments(settings.cmd)}};
    std::erase_if(rows, [](const auto& row) { return row.back().empty(); });
    for (const auto& [key, value] : settings.env) {
        rows.push_back({"env", fmt::format("{}={}", key, value)});
    }
    for (const auto& [key, value] : settings.labels) {
        rows.push_back({"label", fmt::format("{}={}", key, value)});
    }
    for (const Layer& layer : image.layers) {
        rows.push_back(
            {"layer", fmt::format("{} {}", layer.blob.digest.str(), format_size(layer.blob.size))});
    }
    return rows;
}

Json entry_as_json(const CatalogEntry& entry) {
    return {{"name", entry.name.familiar()}, {"tag", entry.tag}, {"digest", entry.digest.str()}};
}

}  // namespace

ExitStatus inspect_command(const Arguments& arguments, Console& console) {
    Workspace workspace(Store::default_home(), console);
    const Location location = image_from(arguments, workspace);
    const Image image = workspace.load(location, platform_from(arguments));
    const std::string name =
        fmt::format("{}@{}", display_name(location.place), image.digest().str());
    console.result(arguments.json ? pretty_json(image_as_json(name, image))
                                  : format_table(image_as_rows(name, image)));
    return ExitStatus::Done;
}

ExitStatus images_command(const Arguments& arguments, Console& console) {
    Workspace workspace(Store::default_home(), console);
    Json images = Json::array();
    Rows rows{{"NAME", "TAG", "DIGEST", "CREATED", "SIZE"}};
    for (const CatalogEntry& entry : workspace.store().catalog().entries()) {
        const Location location{.place = InStore{entry.name}, .selector = {.digest = entry.digest}};
        const auto list = [&] {
            const Image image = workspace.load(location, std::nullopt);
            images.push_back(entry_as_json(entry));
            images.back().update({{"created", image.config.created()}, {"size", image.size()}});
            rows.push_back({entry.name.familiar(), entry.tag.empty() ? "<none>" : entry.tag,
                            entry.digest.str(), image.config.created(), format_size(image.size())});
        };
        best_effort(list, [&](const Error& error) { console.warn(error.what()); });
    }
    console.result(arguments.json ? pretty_json(images) : format_table(rows));
    return ExitStatus::Done;
}

ExitStatus rmi_command(const Arguments& arguments, Console& console) {
    Sandbox::enter_for_deleting();
    Workspace workspace(Store::default_home(), console);
    std::vector<Reference> names;
    std::ranges::transform(arguments.names, std::back_inserter(names), local_name_from);
    Json removed = Json::array();
    Rows rows;
    for (const CatalogEntry& entry : remove_images(names, workspace)) {
        removed.push_back(entry_as_json(entry));
        rows.push_back(
            {entry.name.familiar() + Selector{.tag = entry.tag, .digest = entry.digest}.suffix()});
    }
    console.result(arguments.json ? pretty_json(removed) : format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
