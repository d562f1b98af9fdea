#include <fmt/core.h>

#include "checks/candidate.hpp"
#include "cli/commands.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/inspection.hpp"
#include "cli/docker/volumes.hpp"
#include "cli/flags/shared.hpp"
#include "publish/verdict_referrer.hpp"
#include "runtime/volume_store.hpp"
#include "store/local_names.hpp"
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

struct InspectArguments {
    explicit InspectArguments(CommandLine& line)
        : pull(line), format(line, "-f,--format TEMPLATE") {
        line.operands("IMAGE", "NAME, local:NAME, oci:DIR[:TAG], or a container", names);
        line.flag("--type KIND", "What the names are: image, container or volume",
                  [this](const std::string& text) {
                      if (!is_one_of(text, {"image", "container", "volume"})) {
                          throw Error::bad_input("it is image, container or volume");
                      }
                      type = text;
                  });
        declare_platform(line, platform);
        line.parse();
    }

    PullFlag pull;
    FormatFlag format;
    Strings names;
    std::string type;
    std::optional<Platform> platform;
};

/// A shorter start of an id is more likely an image's name, in graft's own manner.

/// Unlike a look-up, this takes a name that no image could have.
bool is_local_image(const std::string& name, const Store& store) {
    return std::ranges::any_of(store.catalog().entries(), [&](const CatalogEntry& entry) {
        return entry.name.familiar() == name && entry.tag == "latest";
    });
}

/// Docker asks no registry here, so neither does graft when it is called as Docker.
Json describe_any(const std::string& name, const InspectArguments& arguments, bool is_local_only,
                  Workspace& workspace) {
    const std::string& type = arguments.type;
    if (type == "container" || (type.empty() && is_container(name, is_local_only ? 1 : kShortId))) {
        return describe_container(name);
    }
    if (type == "volume" || (type.empty() && is_local_only &&
                             contains(VolumeStore(workspace.store().home()).names(), name) &&
                             !is_local_image(name, workspace.store()))) {
        return describe_volume(name);
    }
    if (is_local_only) {
        return describe_local_image(name, workspace);
    }
    const Location location = arguments.pull.locate(name, workspace);
    const Image image = workspace.load(location, arguments.platform);
    const CatalogEntry given{
        .name = name_in(location.place),
        .tag = location.selector.digest ? "" : location.selector.tag_or_latest(),
        .digest = image.digest()};
    return image_document(image,
                          std::holds_alternative<InStore>(location.place)
                              ? names_of(image.digest(), workspace.store().catalog().entries())
                              : std::vector{given});
}

/// For graft's own output, an image of the store comes before a container of the same name.
bool is_only_a_container(const std::string& name, const Store& store) {
    return is_container(name, kShortId) && !is_local_image(name, store);
}

}  // namespace

ExitStatus inspect_command(CommandLine& line, Console& console) {
    const InspectArguments arguments(line);
    const std::string& given = arguments.names.front();
    Workspace workspace(Store::default_home(), console);
    if (line.acts_as_docker() || arguments.format.is_set() || arguments.names.size() > 1 ||
        !arguments.type.empty() || is_only_a_container(given, workspace.store())) {
        return print_documents(
            arguments.names, arguments.format,
            [&](const std::string& name) {
                return describe_any(name, arguments, line.acts_as_docker(), workspace);
            },
            console);
    }
    const Location location = arguments.pull.locate(given, workspace);
    const Image image = workspace.load(location, arguments.platform);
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
