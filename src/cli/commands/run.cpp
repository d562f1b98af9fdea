#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"

namespace graft {

ExitStatus run_command(CommandLine& line, Console& console) {
    RunRequest request;
    ContainerRecord record;
    bool detach = false;
    std::optional<Platform> platform;
    line.operand("IMAGE", "NAME, local:NAME or oci:DIR[:TAG]", record.image);
    line.flag("-d,--detach", "Leave it running, and print its id", detach);
    line.flag("--rm", "Remove it when it ends", record.auto_remove);
    line.flag("--name NAME", "A name for the container", record.name);
    line.repeatable("--entrypoint PROGRAM", "Run this in place of the image's entrypoint",
                    into(request.entrypoint, std::identity()));
    declare_streams(line, request.streams);
    line.add(container_flags(request.options, "."));
    PullFlag pull(line);
    declare_platform(line, platform);
    declare_laziness(line);
    line.parse();
    request.command = line.rest();

    const fs::path home = Store::default_home();
    Container::clear_remains(home);
    Container::require_free_name(home, record.name);
    const DeviceSet devices = find_devices(request.options);
    const Sandbox sandbox = Sandbox::enter(mapping_for(request.options));
    Launch launch = [&] {
        Workspace workspace(home, console);
        return Launch(record, workspace.load(pull.locate(record.image, workspace), platform),
                      sandbox, workspace);
    }();
    launch.configure(request, devices, console);
    if (!detach) {
        return status_of(launch.run(OwnStreams(console).attachment()), console);
    }
    const ExitStatus status = status_of(launch.detach(), console);
    console.result(status == ExitStatus::Done ? launch.container().id() + "\n" : "");
    return status;
}

}  // namespace graft
