
#include "cli/commands.hpp"
#include "cli/container_batch.hpp"
#include "containers/control.hpp"

namespace graft {

ExitStatus rm_command(CommandLine& line, Console& console) {
    bool force = false;
    Strings names;
    line.operands("CONTAINER", "A name or an id", names);
    line.flag("-f,--force", "Kill one that is running, and ignore one that is absent", force);
    bool always_holds = true;
    line.flag("-v,--volumes", "Remove its anonymous volumes too, as is always done", always_holds);
    line.parse();
    ContainerBatch batch(names, force, console);
    batch.for_each([&](const Container& container) {
        if (!force && container.process()) {
            throw Error::bad_input("the container {} is running", container.record().name)
                .with_hint("stop it first, or add --force");
        }
        stop(container, {});
    });
    // This comes after the stops, since the containers' processes are out of the sandbox's reach.
    Sandbox::enter_for_deleting();
    batch.for_each(&Container::erase);
    return batch.finish();
}

}  // namespace graft
