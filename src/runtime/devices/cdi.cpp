#include "runtime/devices/cdi.hpp"

#include <fmt/core.h>

#include <set>

#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/text/value.hpp"

namespace graft {
namespace {

Strings raw_texts(const Value& list) {
    return transformed(list.items(), &Value::raw_text);
}

/// The files in /var/run come first, since they take precedence. JSON is read as YAML.
void for_each_spec(const std::function<void(const std::string& kind, const Fields& spec)>& visit) {
    for (const fs::path directory : {"/var/run/cdi", "/etc/cdi"}) {
        for (const std::string& name : list_directory_if_present(directory)) {
            if (name.ends_with(".json") || name.ends_with(".yaml")) {
                const Scope scope{.file = directory / name};
                const YamlNode document = parse_yaml(read_text_file(scope.file), scope.file);
                const Fields spec = Value(document, "the CDI specification", scope).any_fields();
                visit(spec.require("kind").raw_text(), spec);
            }
        }
    }
}

void apply_edits(const Value& value, DeviceSet& devices) {
    const Fields edits = value.any_fields();
    for (const std::string& assignment : raw_texts(edits["env"])) {
        const Cut parts = cut(assignment, "=");
        devices.env.emplace_back(parts.before, parts.after);
    }
    for (const Value& item : edits["deviceNodes"].items()) {
        const Fields node = item.any_fields();
        const std::string& path = node.require("path").raw_text();
        devices.add({.host = node["hostPath"].text_or(path),
                     .target = ImagePath::parse(path),
                     .permissions = node["permissions"].text_or("rwm")});
    }
    for (const Value& item : edits["mounts"].items()) {
        const Fields mount = item.any_fields();
        devices.mounts.push_back({.source = mount.require("hostPath").raw_text(),
                                  .target = mount.require("containerPath").raw_text(),
                                  .type = mount["type"].text_or("bind"),
                                  .options = raw_texts(mount["options"])});
    }
    for (const Value& item : edits["hooks"].items()) {
        const Fields hook = item.any_fields();
        devices.hooks.push_back({.stage = hook.require("hookName").raw_text(),
                                 .path = hook.require("path").raw_text(),
                                 .arguments = raw_texts(hook["args"]),
                                 .env = raw_texts(hook["env"])});
    }
    append(devices.groups, raw_texts(edits["additionalGids"]));
}

}  // namespace

CdiKind find_cdi_gpus() {
    CdiKind gpus;
    for_each_spec([&](const std::string& kind, const Fields& spec) {
        if (gpus.kind.empty() && kind.ends_with("/gpu")) {
            gpus.kind = kind;
            for (const Value& device : spec["devices"].items()) {
                gpus.names.push_back(device.any_fields().require("name").raw_text());
            }
        }
    });
    return gpus;
}

void add_cdi_devices(const Strings& names, DeviceSet& devices) {
    std::set<std::string> missing(names.begin(), names.end());
    Strings known;
    for_each_spec([&](const std::string& kind, const Fields& spec) {
        bool is_first = true;
        for (const Value& item : spec["devices"].items()) {
            const Fields device = item.any_fields();
            known.push_back(fmt::format("{}={}", kind, device.require("name").raw_text()));
            if (missing.erase(known.back()) == 0) {
                continue;
            }
            if (std::exchange(is_first, false)) {
                apply_edits(spec["containerEdits"], devices);
            }
            apply_edits(device["containerEdits"], devices);
        }
    });
    if (!missing.empty()) {
        throw Error::not_found("there is no CDI device {}", *missing.begin())
            .with_hint(known.empty() ? "/etc/cdi and /var/run/cdi describe none"
                                     : "there are " + list_briefly(known));
    }
}

}  // namespace graft
