#include <unistd.h>

#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/container_names.hpp"
#include "cli/flags/shared.hpp"
#include "cli/output.hpp"
#include "containers/control.hpp"
#include "support/os/process.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// A process can enter only one container's sandbox, so each container gets a process of its own.
ExitStatus start_each(const Strings& names, Console& console) {
    const Strings started = filtered(names, [](const std::string& name) {
        return run_command({.arguments = {"/proc/self/exe", "start", "--", name},
                            .streams = {std::nullopt, std::nullopt, STDERR_FILENO}})
                   .status == 0;
    });
    print_names(started, console);
    return started.size() == names.size() ? ExitStatus::Done : ExitStatus::Failed;
}

}  // namespace

ExitStatus start_command(CommandLine& line, Console& console) {
    Strings names;
    line.operands("CONTAINER", "A name or an id", names);
    declare_laziness(line);
    line.parse();
    if (names.size() > 1) {
        return start_each(names, console);
    }
    const std::string& name = names.front();
    const Container container = find_container(name);
    const std::string last_start = container.last_start();
    FileLock start_lock = container.lock_start();
    if (!container.process() && container.last_start() == last_start) {  // or another was faster
        const Sandbox sandbox = sandbox_of(container);
        Workspace workspace(Store::default_home(), console);
        Launch launch(container, std::move(start_lock), sandbox, workspace);
        launch.await_gpus(console);
        if (status_of(launch.detach(), console) != ExitStatus::Done) {
            return ExitStatus::Failed;
        }
    }
    print_names({name}, console);
    return ExitStatus::Done;
}

}  // namespace graft
