#include "cli/commands.hpp"
#include "cli/container_batch.hpp"
#include "cli/flags/values.hpp"
#include "containers/control.hpp"

namespace graft {

ExitStatus stop_command(CommandLine& line, Console& console) {
    std::size_t grace = 10;
    Strings names;
    line.operands("CONTAINER", "A name or an id", names);
    line.flag("-t,--time SECONDS", "How long to wait before killing (default: 10)",
              count_into(grace, 0, INT32_MAX));
    line.flag("--timeout SECONDS", "The same", count_into(grace, 0, INT32_MAX));
    line.parse();
    ContainerBatch batch(names, false, console);
    batch.for_each(
        [&](const Container& container) { stop(container, std::chrono::seconds(grace)); });
    return batch.finish();
}

}  // namespace graft
