#include "cli/attached.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace graft {

std::optional<Operands> parse_or_help(const Arguments& arguments, const Usage& usage,
                                      std::vector<Flag> flags, Console& console) {
    bool help = false;
    flags.push_back(Flag::toggle("help", '\0', "Print this help", help));
    const std::string synopsis = fmt::format("graft {}", usage.line);
    Operands operands;
    if (arguments.words !=
        std::vector<std::string>{"-h"}) {  // with a value, it is Docker's --hostname
        operands = parse_flags(arguments.words, flags, usage.end);
    } else {
        help = true;
    }
    if (help) {
        console.result(fmt::format("{}\nUsage: {}\n\nOptions:\n{}", usage.summary, synopsis,
                                   describe_flags(flags)));
        return std::nullopt;
    }
    if (operands.words.size() != 1) {
        throw Error(ErrorKind::BadInput,
                    operands.words.empty()
                        ? "an argument is missing"
                        : fmt::format("'{}' is one argument too many", operands.words[1]),
                    "write " + synopsis);
    }
    return operands;
}

void add_stream_flags(StreamsWanted& streams, std::vector<Flag>& flags) {
    flags.push_back(Flag::toggle("interactive", 'i', "Connect standard input", streams.input));
    flags.push_back(Flag::toggle("tty", 't', "Give it a terminal", streams.terminal));
}

void add_image_flags(Arguments& arguments, std::vector<Flag>& flags) {
    flags.push_back(
        {.name = "pull",
         .help = "Use the registry's image even if the store has that name",
         .apply =
             [&](const std::string& when) { arguments.pull = when == "true" || when == "always"; },
         .optional_values = {"always", "missing"}});
    flags.push_back(Flag::text("platform", '\0', "OS/ARCH",
                               "The image to take from a multi-platform one", arguments.platform));
}

OwnStreams::OwnStreams(Console& console)
    : output_(STDOUT_FILENO, "the output"), errors_(STDERR_FILENO, "the errors") {
    console.settle();
}

Attachment OwnStreams::attachment() {
    return {.input = STDIN_FILENO,
            .output = {.sink = &output_, .fd = STDOUT_FILENO},
            .errors = {.sink = &errors_, .fd = STDERR_FILENO},
            .signals = &signals_};
}

ExitStatus status_of(const Outcome& outcome, Console& console) {
    if (const auto* failure = std::get_if<StartFailure>(&outcome)) {
        console.error(failure->reason, "");
        return static_cast<ExitStatus>(failure->status);
    }
    return static_cast<ExitStatus>(std::get<int>(outcome));
}

}  // namespace graft
