#include "containers/record.hpp"

#include "support/json_fields.hpp"
#include "support/vectors.hpp"

namespace graft {

constexpr int kContainerFormat = 1;

void for_each_field(Is<Volume> auto& volume, const auto& visit) {
    visit("kind", Named(volume.kind, kVolumeKinds));
    visit("name", volume.name);
    visit("host", volume.host);
    visit("target", volume.target);
    visit("read_only", volume.read_only);
}

void for_each_field(Is<MachineGpu> auto& gpu, const auto& visit) {
    visit("id", gpu.id);
    visit("node", gpu.node);
}

void for_each_field(Is<ContainerRecord> auto& record, const auto& visit) {
    visit("name", record.name);
    visit("image", record.image);
    visit("created", record.created);
    visit("id_mapping", record.id_mapping);
    visit("auto_remove", record.auto_remove);
    visit("terminal", record.streams.terminal);
    visit("interactive", record.streams.input);
    visit("env", record.process.env);
    visit("user", record.process.user);
    visit("workdir", record.process.workdir);
    visit("groups", record.process.groups);
    visit("entrypoint", record.entrypoint);
    visit("cmd", record.cmd);
    visit("stop_signal", record.stop_signal);
    visit("mount_points", record.mount_points);
    visit.added("labels", record.labels);
    visit.added("network", Named(record.network, kNetworkModes));
    visit.added("ports", record.ports);
    visit.added("volumes", record.volumes);
    visit.added("gpus", record.gpus);
    visit.added("switches_user", record.switches_user);
    visit.added("exec_launcher", record.exec_launcher);
    visit("subject", record.subject);
    visit("settings", record.settings);
    visit("notice", record.notice);
}

ContainerRecord ContainerRecord::parse(std::string_view text, std::string_view what) {
    return decode_json(text, what, ErrorKind::Damaged, [&](const Json& json) {
        if (json.at("format") != kContainerFormat) {
            throw Error::failed("{} has another format", what).with_hint("use a newer graft");
        }
        return json.get<ContainerRecord>();
    });
}

std::string ContainerRecord::str() const {
    Json json = {{"format", kContainerFormat}};
    write_fields(json, *this);
    return pretty_json(json);
}

Strings ContainerRecord::command() const {
    return concatenated(entrypoint, cmd);
}

}  // namespace graft
