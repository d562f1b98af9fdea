#include "cli/docker/documents.hpp"

#include "cli/docker/units.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string time_or_zero(const std::optional<UnixTime>& time) {
    return time ? to_rfc3339(*time) : "0001-01-01T00:00:00Z";
}

Json null_if_empty(const Strings& list) {
    return list.empty() ? Json() : Json(list);
}

std::vector<Volume> lasting_volumes_of(const ContainerRecord& record) {
    return filtered(record.volumes,
                    [](const Volume& volume) { return volume.kind != Volume::Kind::Tmpfs; });
}

Json mount_document(const Volume& volume) {
    return {{"Type", volume.kind == Volume::Kind::Bind ? "bind" : "volume"},
            {"Name", volume.name},
            {"Source", volume.host.native()},
            {"Destination", volume.target},
            {"RW", !volume.read_only}};
}

Json ports_document(const std::vector<PublishedPort>& ports) {
    Json document = Json::object();
    for (const PublishedPort& port : ports) {
        document[port.inside()].push_back(
            {{"HostIp", port.host_address}, {"HostPort", std::to_string(port.host_port)}});
    }
    return document;
}

std::string status_line_of(const Container& container) {
    if (const auto status = container.exit_status()) {
        const auto ended = container.ended();
        return fmt::format("Exited ({}){}", *status,
                           ended ? " " + dockers_age(*ended) + " ago" : "");
    }
    const auto started = container.started();
    return started ? "Up " + dockers_age(*started) : "Created";
}

/// Docker quotes an argument that has a space, and shows 20 characters unless `is_whole`.
std::string command_line_of(const ContainerRecord& record, bool is_whole) {
    constexpr std::size_t kWidth = 20;
    std::string line;
    for (const std::string& word : record.command()) {
        line +=
            line.empty() ? word : fmt::format(" {0}{1}{0}", contains(word, ' ') ? "'" : "", word);
    }
    return compact_json(is_whole || count_characters(line) <= kWidth
                            ? line
                            : std::string(first_characters(line, kWidth - 1)) + "…");
}

}  // namespace

std::string dockers_tag(const CatalogEntry& entry) {
    return fmt::format("{}:{}", entry.name.familiar(), entry.tag);
}

std::string dockers_digest(const CatalogEntry& entry) {
    return fmt::format("{}@{}", entry.name.familiar(), entry.index.value_or(entry.digest).str());
}

Json image_document(const Image& image, const std::vector<CatalogEntry>& names) {
    const Json whole = parse_json(image.config.bytes());
    Json config = {{"User", ""}, {"WorkingDir", ""}, {"StopSignal", ""}};
    for (const char* key : {"Env", "Cmd", "Entrypoint", "OnBuild", "Volumes", "ExposedPorts",
                            "Labels", "Healthcheck", "Shell"}) {
        config[key] = nullptr;
    }
    for (const auto& item : member(whole, "config").items()) {
        if (!item.value().is_null()) {
            config[item.key()] = item.value();
        }
    }
    Strings tags;
    std::set<std::string> digests;
    for (const CatalogEntry& entry : names) {
        if (!entry.tag.empty()) {
            tags.push_back(dockers_tag(entry));
        }
        digests.insert(dockers_digest(entry));
    }
    const Platform& platform = image.config.platform();
    return {{"Id", image.digest()},
            {"RepoTags", tags},
            {"RepoDigests", digests},
            {"Created", image.config.created()},
            {"Author", optional_member<std::string>(whole, "author")},
            {"Comment", optional_member<std::string>(whole, "comment")},
            {"Parent", ""},
            {"Config", config},
            {"Architecture", platform.architecture},
            {"Variant", platform.variant},
            {"Os", platform.os},
            {"Size", image.size()},
            {"Descriptor", image.manifest.descriptor()},
            {"RootFS", {{"Type", "layers"}, {"Layers", image.config.diff_ids()}}}};
}

Json image_row(const Image& image, const CatalogEntry& entry, bool is_whole) {
    const auto created = parse_rfc3339(image.config.created());
    return {{"ID", is_whole ? entry.digest.str() : entry.digest.brief()},
            {"Repository", entry.is_name() ? entry.name.familiar() : "<none>"},
            {"Tag", entry.tag.empty() ? "<none>" : entry.tag},
            {"Digest", entry.index.value_or(entry.digest)},
            {"CreatedAt", dockers_time(created.value_or(0))},
            {"CreatedSince", created ? dockers_age(*created) + " ago" : "N/A"},
            {"Size", dockers_size(image.size())}};
}

Json container_document(const Container& container) {
    const ContainerRecord& record = container.record();
    const auto process = container.process();
    const Strings command = record.command();
    const Json state = {{"Status", state_of(container)},
                        {"Running", process.has_value()},
                        {"Paused", false},
                        {"Restarting", false},
                        {"Dead", false},
                        {"Health", nullptr},
                        {"Pid", process ? process->pid() : 0},
                        {"ExitCode", container.exit_status().value_or(0)},
                        {"Error", ""},
                        {"StartedAt", time_or_zero(container.started())},
                        {"FinishedAt", time_or_zero(container.ended())}};
    const Json config = {{"Image", record.image},
                         {"Env", assignments_of(record.process.env)},
                         {"Entrypoint", null_if_empty(record.entrypoint)},
                         {"Cmd", null_if_empty(record.cmd)},
                         {"User", record.process.user},
                         {"WorkingDir", record.process.workdir},
                         {"Tty", record.streams.terminal},
                         {"OpenStdin", record.streams.input},
                         {"Labels", record.labels}};
    return {{"Id", container.id()},
            {"Name", "/" + record.name},
            {"Created", to_rfc3339(record.created)},
            {"Path", command.empty() ? "" : command.front()},
            {"Args", Strings(command.begin() + (command.empty() ? 0 : 1), command.end())},
            {"Image", container.image_entry().digest},
            {"RestartCount", 0},
            {"State", state},
            {"Config", config},
            {"HostConfig",
             {{"AutoRemove", record.auto_remove}, {"NetworkMode", network_mode_of(record)}}},
            {"Mounts", transformed(lasting_volumes_of(record), mount_document)},
            {"NetworkSettings", {{"Ports", ports_document(open_ports_of(container))}}}};
}

Json container_row(const Container& container, bool is_whole) {
    const ContainerRecord& record = container.record();
    const Strings ports = transformed(open_ports_of(container), [](const PublishedPort& port) {
        return port.outside() + "->" + port.inside();
    });
    const Strings mounts = transformed(lasting_volumes_of(record), [](const Volume& volume) {
        return volume.name.empty() ? volume.host.native() : volume.name;
    });
    return {{"ID", is_whole ? container.id() : container.short_id()},
            {"Names", record.name},
            {"Image", record.image},
            {"Command", command_line_of(record, is_whole)},
            {"CreatedAt", dockers_time(record.created)},
            {"RunningFor", dockers_age(record.created) + " ago"},
            {"State", state_of(container)},
            {"Status", status_line_of(container)},
            {"Ports", join(ports, ", ")},
            {"Mounts", join(mounts, ",")},
            {"Networks", network_mode_of(record)},
            {"Labels", record.labels}};
}

std::vector<PublishedPort> open_ports_of(const Container& container) {
    auto ports = container.process() ? container.record().ports : std::vector<PublishedPort>();
    std::ranges::sort(ports, {}, [](const PublishedPort& each) {
        return std::tie(each.port, each.protocol, each.host_address, each.host_port);
    });
    return ports;
}

std::string_view network_mode_of(const ContainerRecord& record) {
    return kNetworkModes.at(static_cast<std::size_t>(record.network));
}

std::string state_of(const Container& container) {
    if (container.process()) {
        return "running";
    }
    return container.exit_status() ? "exited" : "created";
}

}  // namespace graft
