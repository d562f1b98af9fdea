#include <fcntl.h>

#include "cli/commands.hpp"
#include "lazy/server/serve.hpp"

namespace graft {

ExitStatus serve_layers_command(CommandLine& line, Console& console) {
    std::string store;
    std::string directory;
    line.operand("STORE", "The store that has the layers' indexes", store);
    line.operand("DIRECTORY", "That of a container for which graft has mounted FUSE", directory);
    line.parse();
    const auto say_ready = [&] {
        console.result(kServerIsReady);
        const Fd nothing = open_file("/dev/null", O_WRONLY);
        dup2(nothing.get(), STDOUT_FILENO);
        dup2(nothing.get(), STDERR_FILENO);
    };
    serve_layers(store, {.directory = directory}, say_ready, console);
    return ExitStatus::Done;
}

}  // namespace graft
