#include "containers/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json_fields.hpp"

namespace graft {
namespace {

constexpr int kContainerFormat = 1;

/// Calls `visit(key, field)` for each field that is stored as it is.
template <typename Record, typename Visit>
void for_each_field(Record& record, const Visit& visit) {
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
    visit("subject", record.subject);
    visit("settings", record.settings);
    visit("notice", record.notice);
}

}  // namespace

ContainerRecord ContainerRecord::parse(std::string_view text, std::string_view what) {
    return decode_json(text, what, ErrorKind::Damaged, [&](const Json& json) {
        if (json.at("format") != kContainerFormat) {
            throw Error(ErrorKind::Failed, fmt::format("{} has another format", what),
                        "use a newer graft");
        }
        ContainerRecord record;
        for_each_field(record, FieldReader(json));
        for (const Json& path : json.at("mount_points")) {
            record.mount_points.push_back(ImagePath::parse(path.get<std::string>()));
        }
        return record;
    });
}

std::string ContainerRecord::str() const {
    Json json = {{"format", kContainerFormat}, {"mount_points", Json::array()}};
    for_each_field(*this, FieldWriter(json));
    for (const ImagePath& path : mount_points) {
        json["mount_points"].push_back(path.str());
    }
    return pretty_json(json);
}

std::vector<std::string> ContainerRecord::command() const {
    std::vector<std::string> words = entrypoint;
    std::ranges::copy(cmd, std::back_inserter(words));
    return words;
}

}  // namespace graft
