// The commands that start a process in a container.

#include "cli/attached.hpp"
#include "cli/inputs.hpp"
#include "cli/output.hpp"
#include "containers/control.hpp"

namespace graft {

ExitStatus run_container_command(const Arguments& arguments, Console& console) {
    Arguments given = arguments;
    RunRequest request;
    ContainerRecord record;
    bool detach = false;
    std::vector<Flag> flags{
        Flag::toggle("detach", 'd', "Leave it running, and print its id", detach),
        Flag::toggle("rm", '\0', "Remove it when it ends", record.auto_remove),
        Flag::text("name", '\0', "NAME", "A name for the container", record.name),
        {.name = "entrypoint",
         .value = "PROGRAM",
         .help = "Run this in place of the image's entrypoint",
         .apply = [&](const std::string& program) { request.entrypoint = program; }}};
    add_stream_flags(request.streams, flags);
    std::ranges::move(container_flags(request.options, "."), std::back_inserter(flags));
    add_image_flags(given, flags);
    const auto operands = parse_or_help(
        arguments,
        {.line = "run [OPTIONS] IMAGE [COMMAND...]", .summary = "Run a command in a new container"},
        flags, console);
    if (!operands) {
        return ExitStatus::Done;
    }
    given.image = record.image = operands->words.front();
    request.command = operands->rest;

    const fs::path home = Store::default_home();
    Container::clear_remains(home);
    Container::require_free_name(home, record.name);
    const DeviceSet devices = find_devices(request.options);
    const Sandbox sandbox = Sandbox::enter(mapping_for(request.options));
    Launch launch = [&] {
        Workspace workspace(home, console);
        return Launch(record, workspace.load(image_from(given, workspace), platform_from(given)),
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

ExitStatus exec_command(const Arguments& arguments, Console& console) {
    ExecRequest request;
    bool detach = false;
    std::vector<Flag> flags{
        Flag::toggle("detach", 'd', "Leave it running, and drop its output", detach)};
    add_stream_flags(request.streams, flags);
    std::ranges::move(process_flags(request.options, "."), std::back_inserter(flags));
    const auto operands = parse_or_help(arguments,
                                        {.line = "exec [OPTIONS] CONTAINER COMMAND...",
                                         .summary = "Run a command in a running container"},
                                        flags, console);
    if (!operands) {
        return ExitStatus::Done;
    }
    request.command = operands->rest;
    if (request.command.empty()) {
        throw Error(ErrorKind::BadInput, "there is no command to run",
                    "name one after the container");
    }
    const Container container = Container::find(Store::default_home(), operands->words.front());
    OwnStreams streams(console);
    return status_of(
        exec(container, request, detach ? std::nullopt : std::optional(streams.attachment())),
        console);
}

ExitStatus start_command(const Arguments& arguments, Console& console) {
    const Container container = Container::find(Store::default_home(), arguments.container);
    const std::string last_start = container.last_start();
    FileLock start_lock = container.lock_start();
    if (!container.process() && container.last_start() == last_start) {  // or another was faster
        const Sandbox sandbox = sandbox_of(container);
        Workspace workspace(Store::default_home(), console);
        if (status_of(Launch(container, std::move(start_lock), sandbox, workspace).detach(),
                      console) != ExitStatus::Done) {
            return ExitStatus::Failed;
        }
    }
    print_names({arguments.container}, arguments, console);
    return ExitStatus::Done;
}

ExitStatus supervise_command(const Arguments& arguments, Console& console) {
    if (arguments.words.size() != 1) {
        throw Error(ErrorKind::BadInput, "this command is for graft's own use");
    }
    const Outcome outcome = supervise_in_background(arguments.words.front());
    const auto* failure = std::get_if<StartFailure>(&outcome);
    console.result(failure != nullptr ? failure->reason : "");
    return static_cast<ExitStatus>(failure != nullptr ? failure->status : 0);
}

}  // namespace graft
