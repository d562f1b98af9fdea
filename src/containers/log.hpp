#pragma once

#include "containers/container.hpp"

// A container's output, as records of a stream's number, a length and that many bytes.
namespace graft {

/// Appends one stream to the log, and passes it on.
class LogSink final : public Sink {
public:
    enum class Stream : std::uint8_t { Output = 1, Errors = 2 };

    LogSink(const Container& container, Stream stream, Sink* next);
    void write(std::string_view bytes) override;

private:
    Fd file_;
    Stream stream_;
    Sink* next_;
};

struct LogRequest {
    /// Whether to go on printing until the container ends.
    bool follow = false;
    std::optional<std::uint64_t> last_lines;
};

void print_log(const Container& container, const LogRequest& request, Sink& output, Sink& errors);

}  // namespace graft
