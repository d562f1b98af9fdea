#include <fmt/core.h>

#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "publish/verdict_referrer.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Json image_as_json(const std::string& name, const Image& image) {
    Json layers = Json::array();
    for (const Layer& layer : image.layers) {
        layers.push_back({{"digest", layer.blob.digest},
                          {"diff_id", layer.diff_id},
                          {"media_type", layer.blob.media_type},
                          {"size", layer.blob.size}});
    }
    return {{"image", name},
            {"digest", image.digest()},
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
    const auto arguments = [](const Strings& list) {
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

/// Null for an image that has no verdict.
Json verdict_of(const Location& location, const Image& image, Workspace& workspace) {
    if (!std::holds_alternative<InRegistry>(location.place)) {
        return {};
    }
    try {
        const auto text = find_verdict(image.digest(), *workspace.open(location.place));
        return text ? decode_json(*text, "the verdict", ErrorKind::Damaged, std::identity())
                    : Json();
    } catch (const Error& error) {
        workspace.reporter().warn("cannot read the verdict: {}", error.what());
        return {};
    }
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

}  // namespace

ExitStatus inspect_command(CommandLine& line, Console& console) {
    PullFlag pull(line);
    std::string given;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME, local:NAME or oci:DIR[:TAG]", given);
    declare_platform(line, platform);
    line.parse();
    Workspace workspace(Store::default_home(), console);
    const Location location = pull.locate(given, workspace);
    const Image image = workspace.load(location, platform);
    const std::string name =
        fmt::format("{}@{}", display_name(location.place), image.digest().str());
    Json json = image_as_json(name, image);
    json["verdict"] = verdict_of(location, image, workspace);
    Rows rows = image_as_rows(name, image);
    add_verdict_rows(json["verdict"], rows);
    console.result(json, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
