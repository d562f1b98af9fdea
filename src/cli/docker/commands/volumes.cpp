// volume create, ls, inspect and rm.

#include "cli/docker/volumes.hpp"

#include "cli/docker/filters.hpp"
#include "cli/docker/for_each_name.hpp"
#include "cli/docker/inspection.hpp"
#include "cli/flags/values.hpp"
#include "cli/output.hpp"
#include "containers/unused.hpp"
#include "runtime/volume_store.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"

namespace graft {

ExitStatus volume_create_command(CommandLine& line, Console& console) {
    std::string name;
    Annotations labels;
    line.operand("VOLUME", "Its name (default: a random one)", name,
                 CommandLine::Presence::Optional);
    line.flag("--name VOLUME", "The same", name);
    line.repeatable("--label NAME=VALUE", "Give it a label", [&](const std::string& text) {
        const auto [key, value] = parse_label(text);
        labels[key] = value;
    });
    line.flag("-d,--driver local", "The only driver", [](const std::string& driver) {
        if (driver != "local") {
            throw Error::bad_input("graft has no driver '{}'", driver);
        }
    });
    line.parse();
    if (name.empty()) {
        name = random_hex(32);
        labels[kAnonymousLabel] = "";
    }
    create_volume(name, labels);
    print_names({name}, console);
    return ExitStatus::Done;
}

ExitStatus volume_ls_command(CommandLine& line, Console& console) {
    bool is_quiet = false;
    line.flag("-q,--quiet", "Print their names alone", is_quiet);
    Filters filters(line, "-f,--filter KEY=VALUE",
                    "name=PATTERN, label=NAME[=VALUE] or dangling=true|false",
                    {"name", "label", "dangling"});
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    const VolumeStore volumes(Store::default_home());
    const Strings unused = unused_volumes(Store::default_home());
    Json rows = Json::array();
    for (const std::string& name : volumes.names()) {
        if (filters.admit_dangling(contains(unused, name)) &&
            filters.admit_labels(labels_of_volume(name)) &&
            filters.admit("name", [&](const std::string& pattern) {
                return Pattern(pattern).last_match(name).has_value();
            })) {
            rows.push_back(describe_volume(name));
        }
    }
    console.result(rows, format.list(rows, is_quiet ? "{{.Name}}" : "table {{.Driver}}\t{{.Name}}",
                                     {{"Name", "VOLUME NAME"},
                                      {"Driver", "DRIVER"},
                                      {"Scope", "SCOPE"},
                                      {"Labels", "LABELS"},
                                      {"Mountpoint", "MOUNTPOINT"}}));
    return ExitStatus::Done;
}

ExitStatus volume_inspect_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("VOLUME", "A name", names);
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    return print_documents(names, format, describe_volume, console);
}

ExitStatus volume_rm_command(CommandLine& line, Console& console) {
    Strings names;
    bool force = false;
    line.operands("VOLUME", "A name", names);
    line.flag("-f,--force", "Ignore one that is absent", force);
    line.parse();
    Sandbox::enter_for_deleting();
    const VolumeStore volumes(Store::default_home());
    Strings removed;
    const ExitStatus status = for_each_name(names, console, [&](const std::string& name) {
        if (!force || contains(volumes.names(), name)) {
            volumes.require(name);
            if (!contains(unused_volumes(Store::default_home()), name)) {
                throw Error::bad_input("the volume {} is in use", name)
                    .with_hint("remove its containers first");
            }
            volumes.remove(name);
        }
        removed.push_back(name);
    });
    print_names(removed, console);
    return status;
}

}  // namespace graft
