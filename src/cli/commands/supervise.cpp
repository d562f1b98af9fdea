#include "cli/commands.hpp"
#include "containers/launch.hpp"

namespace graft {

ExitStatus supervise_command(CommandLine& line, Console& console) {
    std::string directory;
    line.operand("DIRECTORY", "That of a container which graft has started detached", directory);
    line.parse();
    const Outcome outcome = supervise_in_background(directory);
    const auto* failure = std::get_if<StartFailure>(&outcome);
    console.result(failure != nullptr ? failure->reason : "");
    return static_cast<ExitStatus>(failure != nullptr ? failure->status : 0);
}

}  // namespace graft
