#include "cli/attached.hpp"
#include "cli/commands.hpp"
#include "cli/flags/shared.hpp"
#include "cli/output.hpp"
#include "containers/control.hpp"

namespace graft {

ExitStatus start_command(CommandLine& line, Console& console) {
    std::string name;
    line.operand("CONTAINER", "A name or an id", name);
    declare_laziness(line);
    line.parse();
    const Container container = Container::find(Store::default_home(), name);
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
    print_names({name}, console);
    return ExitStatus::Done;
}

}  // namespace graft
