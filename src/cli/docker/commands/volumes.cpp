// volume create, ls, inspect and rm.

#include "cli/docker/filters.hpp"
#include "cli/docker/for_each_name.hpp"
#include "cli/docker/inspection.hpp"
#include "cli/output.hpp"
#include "containers/unused.hpp"
#include "runtime/volume_store.hpp"
#include "support/json.hpp"
#include "support/text/pattern.hpp"

namespace graft {
namespace {

Json volume_document(const std::string& name, const VolumeStore& volumes) {
    volumes.require(name);
    return {{"Name", name},
            {"Driver", "local"},
            {"Scope", "local"},
            {"Mountpoint", volumes.path_of(name).native()}};
}

}  // namespace

ExitStatus volume_create_command(CommandLine& line, Console& console) {
    std::string name = random_hex(32);
    line.operand("VOLUME", "Its name (default: a random one)", name,
                 CommandLine::Presence::Optional);
    line.parse();
    VolumeStore(Store(Store::default_home()).home()).create(name);
    print_names({name}, console);
    return ExitStatus::Done;
}

ExitStatus volume_ls_command(CommandLine& line, Console& console) {
    bool is_quiet = false;
    line.flag("-q,--quiet", "Print their names alone", is_quiet);
    Filters filters(line, "-f,--filter KEY=VALUE", "name=PATTERN or dangling=true|false",
                    {"name", "dangling"});
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    const VolumeStore volumes(Store::default_home());
    const Strings unused = unused_volumes(Store::default_home());
    Json rows = Json::array();
    for (const std::string& name : volumes.names()) {
        if (filters.admit_dangling(contains(unused, name)) &&
            filters.admit("name", [&](const std::string& pattern) {
                return Pattern(pattern).last_match(name).has_value();
            })) {
            rows.push_back(volume_document(name, volumes));
        }
    }
    console.result(rows, format.list(rows, is_quiet ? "{{.Name}}" : "table {{.Driver}}\t{{.Name}}",
                                     {{"Name", "VOLUME NAME"},
                                      {"Driver", "DRIVER"},
                                      {"Scope", "SCOPE"},
                                      {"Mountpoint", "MOUNTPOINT"}}));
    return ExitStatus::Done;
}

ExitStatus volume_inspect_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("VOLUME", "A name", names);
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    const VolumeStore volumes(Store::default_home());
    return print_documents(
        names, format, [&](const std::string& name) { return volume_document(name, volumes); },
        console);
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
