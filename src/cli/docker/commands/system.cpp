// info, version and system df.

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "cli/commands.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/format_flag.hpp"
#include "cli/docker/units.hpp"
#include "containers/unused.hpp"
#include "runtime/volume_store.hpp"
#include "store/inventory.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

std::string operating_system() {
    const std::string release = read_file_if_present("/etc/os-release").value_or("");
    const Cut name = cut(release, "PRETTY_NAME=");
    return name.found ? replace_all(cut(name.after, "\n").before, "\"", "") : "Linux";
}

Json machine_document(const Store& store) {
    utsname system{};
    uname(&system);
    struct sysinfo memory{};
    sysinfo(&memory);
    const Strings states = transformed(Container::list(store.home()), state_of);
    const auto running = std::ranges::count(states, "running");
    return {{"Containers", states.size()},
            {"ContainersRunning", running},
            {"ContainersPaused", 0},
            {"ContainersStopped", std::ssize(states) - running},
            {"Images", set_of(store.catalog().entries(), &CatalogEntry::digest).size()},
            {"ServerVersion", own_version()},
            {"Driver", "overlayfs"},
            {"CgroupVersion", has_unified_cgroups() ? "2" : "1"},
            {"Swarm", {{"LocalNodeState", "inactive"}}},
            {"DefaultRuntime", "runc"},
            {"Runtimes", {{"runc", {{"path", "runc"}}}}},
            {"SecurityOptions", concatenated(Strings{"name=seccomp,profile=builtin"},
                                             Strings(geteuid() == 0 ? 0 : 1, "name=rootless"))},
            {"KernelVersion", std::data(system.release)},
            {"OperatingSystem", operating_system()},
            {"OSType", "linux"},
            {"Architecture", std::data(system.machine)},
            {"NCPU", cpu_count()},
            {"MemTotal", memory.totalram * memory.mem_unit},
            {"Name", std::data(system.nodename)},
            {"DockerRootDir", store.home().native()}};
}

constexpr std::string_view kInfoTemplate = R"(Server:
 Containers: {{.Containers}}
  Running: {{.ContainersRunning}}
  Paused: {{.ContainersPaused}}
  Stopped: {{.ContainersStopped}}
 Images: {{.Images}}
 Server Version: graft {{.ServerVersion}}
 Storage Driver: {{.Driver}}
 Cgroup Version: {{.CgroupVersion}}
 Default Runtime: {{.DefaultRuntime}}
 Kernel Version: {{.KernelVersion}}
 Operating System: {{.OperatingSystem}}
 OSType: {{.OSType}}
 Architecture: {{.Architecture}}
 CPUs: {{.NCPU}}
 Total Memory: {{.Memory}}
 Name: {{.Name}}
 Docker Root Dir: {{.DockerRootDir}}
)";

constexpr std::string_view kVersionTemplate =
    R"({{range $side, $its := .}}{{$side}}: {{$its.Platform.Name}}
 Version:    {{$its.Version}}
 Git commit: {{$its.GitCommit}}
 OS/Arch:    {{$its.Os}}/{{$its.Arch}}
{{end}})";

ExitStatus print_document(const Json& document, const FormatFlag& format, const std::string& usual,
                          Console& console) {
    console.result(document, format.is_set() ? format.describe(document) : usual);
    return ExitStatus::Done;
}

struct Room {
    std::uint64_t total = 0;
    /// The part that no container needs.
    std::uint64_t reclaimable = 0;
};

Room room_of_images(const Store& store) {
    const Keepers containers({}, ImagesKeep::Everything, store);
    Room room;
    for (const StoreEntry& entry : list_entries(
             {EntryKind::Blob, EntryKind::Tree, EntryKind::Spans, EntryKind::Index}, store)) {
        room.total += entry.size;
        room.reclaimable += containers.of(entry) ? 0 : entry.size;
    }
    return room;
}

Json usage_row(const char* type, std::size_t count, std::size_t active, const Room& room) {
    return {
        {"Type", type},
        {"TotalCount", std::to_string(count)},
        {"Active", std::to_string(active)},
        {"Size", dockers_size(room.total)},
        {"Reclaimable",
         dockers_size(room.reclaimable) +
             (room.total == 0 ? "" : fmt::format(" ({}%)", room.reclaimable * 100 / room.total))}};
}

/// `parts` says of each directory whether it is in use.
Json usage_row(const char* type, const std::map<fs::path, bool>& parts) {
    Room room;
    std::size_t active = 0;
    for (const auto& [directory, is_in_use] : parts) {
        const std::uint64_t size = size_on_disk(directory);
        room.total += size;
        room.reclaimable += is_in_use ? 0 : size;
        active += is_in_use ? 1 : 0;
    }
    return usage_row(type, parts.size(), active, room);
}

Json usage_rows(const Store& store) {
    const fs::path& home = store.home();
    std::map<fs::path, bool> containers;
    for (const Container& container : Container::list(home)) {
        containers[container.directory()] = container.process().has_value();
    }
    std::map<fs::path, bool> volumes;
    const Strings unused = unused_volumes(home);
    for (const std::string& name : VolumeStore(home).names()) {
        volumes[VolumeStore(home).path_of(name)] = !contains(unused, name);
    }
    std::map<fs::path, bool> caches;
    for (const std::string_view area : {Store::kCaches, Store::kFiles}) {
        for (const fs::path& entry : paths_in(home / area)) {
            caches[entry] = false;
        }
    }
    return {usage_row("Images", set_of(store.catalog().entries(), &CatalogEntry::digest).size(),
                      set_of(store.images_of_containers(), &CatalogEntry::digest).size(),
                      room_of_images(store)),
            usage_row("Containers", containers), usage_row("Local Volumes", volumes),
            usage_row("Build Cache", caches)};
}

}  // namespace

ExitStatus info_command(CommandLine& line, Console& console) {
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    const Json document = machine_document(Store(Store::default_home()));
    Json shown = document;
    shown["Memory"] = fmt::format("{:.4g}GiB", document["MemTotal"].get<double>() / kGiB);
    return print_document(document, format, Template(kInfoTemplate).render(shown), console);
}

ExitStatus version_command(CommandLine& line, Console& console) {
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    const Platform host = Platform::host();
    const Json side = {{"Platform", {{"Name", "graft"}}},
                       {"Version", own_version()},
                       {"GitCommit", own_commit()},
                       {"Os", host.os},
                       {"Arch", host.architecture}};
    const Json document = {{"Client", side}, {"Server", side}};
    return print_document(document, format, Template(kVersionTemplate).render(document), console);
}

ExitStatus system_df_command(CommandLine& line, Console& console) {
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    Sandbox::enter_for_deleting();  // which is also the right to read
    const Json rows = usage_rows(Store(Store::default_home()));
    console.result(
        rows,
        format.list(rows,
                    "table {{.Type}}\t{{.TotalCount}}\t{{.Active}}\t{{.Size}}\t{{.Reclaimable}}",
                    {{"Type", "TYPE"},
                     {"TotalCount", "TOTAL"},
                     {"Active", "ACTIVE"},
                     {"Size", "SIZE"},
                     {"Reclaimable", "RECLAIMABLE"}}));
    return ExitStatus::Done;
}

}  // namespace graft
