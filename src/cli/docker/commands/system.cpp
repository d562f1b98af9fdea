// info, version and system df.

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "cli/commands.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/format_flag.hpp"
#include "cli/docker/units.hpp"
#include "containers/unused.hpp"
#include "runtime/volume_store.hpp"
#include "store/collect_garbage.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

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
            {"DefaultRuntime", "runc"},
            {"Runtimes", {{"runc", {{"path", "runc"}}}}},
            {"SecurityOptions", concatenated(Strings{"name=seccomp,profile=builtin"},
                                             Strings(geteuid() == 0 ? 0 : 1, "name=rootless"))},
            {"KernelVersion", std::data(system.release)},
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
 OSType: {{.OSType}}
 Architecture: {{.Architecture}}
 CPUs: {{.NCPU}}
 Name: {{.Name}}
 Docker Root Dir: {{.DockerRootDir}}
)";

constexpr std::string_view kVersionTemplate =
    R"({{range $side, $its := .}}{{$side}}: {{$its.Platform.Name}}
 Version:    {{$its.Version}}
 Git commit: {{$its.GitCommit}}
 OS/Arch:    {{$its.Os}}/{{$its.Arch}}
{{end}})";

ExitStatus print_document(const Json& document, const FormatFlag& format, std::string_view usual,
                          Console& console) {
    console.result(document, format.is_set() ? format.describe(Json::array({document}))
                                             : Template(usual).render(document, {}));
    return ExitStatus::Done;
}

}  // namespace

ExitStatus info_command(CommandLine& line, Console& console) {
    FormatFlag format(line, "-f,--format TEMPLATE");
    line.parse();
    return print_document(machine_document(Store(Store::default_home())), format, kInfoTemplate,
                          console);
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
    return print_document({{"Client", side}, {"Server", side}}, format, kVersionTemplate, console);
}

ExitStatus df_command(CommandLine& line, Console& console) {
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    Sandbox::enter_for_deleting();  // which is also the right to read
    const Store store(Store::default_home());
    const fs::path& home = store.home();
    Json rows = Json::array();
    const auto add = [&](const char* type, std::size_t total, std::size_t active,
                         std::initializer_list<std::string_view> directories) {
        std::uint64_t size = 0;
        for (const std::string_view directory : directories) {
            size += size_on_disk(home / directory);
        }
        rows.push_back({{"Type", type},
                        {"TotalCount", std::to_string(total)},
                        {"Active", std::to_string(active)},
                        {"Size", dockers_size(size)}});
    };
    const Json machine = machine_document(store);
    add("Images", machine["Images"],
        set_of(store.images_of_containers(), &CatalogEntry::digest).size(),
        {"blobs", "trees", "indexes", Store::kSpans});
    add("Containers", machine["Containers"], machine["ContainersRunning"], {"containers"});
    const std::size_t volumes = VolumeStore(home).names().size();
    add("Local Volumes", volumes, volumes - unused_volumes(home).size(), {"volumes"});
    add("Build Cache", paths_in(home / Store::kCaches).size(), 0,
        {Store::kCaches, Store::kFiles, Store::kFetched});
    console.result(
        rows,
        format.list(
            rows, "table {{.Type}}\t{{.TotalCount}}\t{{.Active}}\t{{.Size}}",
            {{"Type", "TYPE"}, {"TotalCount", "TOTAL"}, {"Active", "ACTIVE"}, {"Size", "SIZE"}}));
    return ExitStatus::Done;
}

}  // namespace graft
