#pragma once

#include "cli/commands.hpp"
#include "containers/launch.hpp"

// What `run`, `exec` and `repro` have in common.
namespace graft {

struct Usage {
    /// Such as "run [OPTIONS] IMAGE [COMMAND...]".
    std::string_view line;
    std::string_view summary;
    FlagsEnd end = FlagsEnd::AtFirstOperand;
};

/// Nothing if the help was asked for, and printed. Otherwise there is exactly one operand.
std::optional<Operands> parse_or_help(const Arguments& arguments, const Usage& usage,
                                      std::vector<Flag> flags, Console& console);

/// `-i` and `-t`.
void add_stream_flags(StreamsWanted& streams, std::vector<Flag>& flags);
/// `--pull` and `--platform`.
void add_image_flags(Arguments& arguments, std::vector<Flag>& flags);

/// This process's own streams and signals.
class OwnStreams : NonMovable {
public:
    explicit OwnStreams(Console& console);
    [[nodiscard]] Attachment attachment();

private:
    DescriptorSink output_;
    DescriptorSink errors_;
    SignalCatcher signals_;
};

/// Reports a failure to start.
ExitStatus status_of(const Outcome& outcome, Console& console);

}  // namespace graft
