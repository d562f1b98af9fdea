#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/container_names.hpp"
#include "containers/control.hpp"

namespace graft {

ExitStatus exec_command(CommandLine& line, Console& console) {
    ExecRequest request;
    bool detach = false;
    std::string name;
    line.operand("CONTAINER", "A name or an id", name);
    line.flag("-d,--detach", "Leave it running, and drop its output", detach);
    declare_streams(line, request.streams);
    line.add(process_flags(request.options, "."));
    line.parse();
    request.command = line.rest();
    if (request.command.empty()) {
        throw Error::bad_input("there is no command to run")
            .with_hint("name one after the container");
    }
    const Container container = find_container(name);
    OwnStreams streams(console);
    return status_of(
        exec(container, request, detach ? std::nullopt : std::optional(streams.attachment())),
        console);
}

}  // namespace graft
