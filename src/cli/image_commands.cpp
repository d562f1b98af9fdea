// The commands that show images, or remove them.

#include <fmt/core.h>

#include "cli/inputs.hpp"
#include "publish/verdict_referrer.hpp"
#include "store/remove_image.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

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

/// Null if it has none.
Json verdict_of(const Location& location, const Image& image, Workspace& workspace) {
    Json verdict;
    const auto find = [&] {
        if (const auto text = find_verdict(image.digest(), *workspace.open(location.place))) {
            verdict = decode_json(*text, "the verdict", ErrorKind::Damaged, std::identity());
        }
    };
    if (std::holds_alternative<InRegistry>(location.place)) {
        best_effort(find, [&](const Error& error) {
            workspace.reporter().warn(fmt::format("cannot read the verdict: {}", error.what()));
        });
    }
    return verdict;
}

void add_verdict_rows(const Json& verdict, Rows& rows) {
    const auto text = [](const Json& object, const char* key) {
        return member(object, key).get<CellField>().text;
    };
    if (!verdict.is_null()) {
        rows.push_back(
            {"verdict",
             fmt::format("{} at {}{}", member(verdict, "passed") == true ? "passed" : "failed",
                         text(verdict, "created"),
                         member(verdict, "digest_source") == "caller"
                             ? ", on a runner's word for the digest"
                             : "")});
    }
    for (const Json& check : member(verdict, "checks")) {
        const std::string architecture = text(check, "architecture");
        rows.push_back(
            {"check",
             fmt::format("{}: {}{}", Check::cell_label(text(check, "name"), text(check, "cell")),
                         text(check, "status"),
                         architecture.empty() ? "" : " on " + architecture)});
    }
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
    Json json = image_as_json(name, image);
    json["verdict"] = verdict_of(location, image, workspace);
    Rows rows = image_as_rows(name, image);
    add_verdict_rows(json["verdict"], rows);
    console.result(arguments.json ? pretty_json(json) : format_table(rows));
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
