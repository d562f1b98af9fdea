#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/container_names.hpp"
#include "cli/flags/values.hpp"
#include "containers/log.hpp"

namespace graft {

ExitStatus logs_command(CommandLine& line, Console& /*console*/) {
    LogRequest request;
    std::string name;
    line.operand("CONTAINER", "A name or an id", name);
    line.flag("-f,--follow", "Go on until it ends", request.follow);
    line.flag("-n,--tail N", "Start with this many lines", [&](const std::string& text) {
        if (text != "all") {
            request.last_lines = parse_count(text, 0, INT32_MAX);
        }
    });
    line.parse();
    DescriptorSink output(STDOUT_FILENO, "the output");
    DescriptorSink errors(STDERR_FILENO, "the errors");
    print_log(find_container(name), request, output, errors);
    return ExitStatus::Done;
}

}  // namespace graft
