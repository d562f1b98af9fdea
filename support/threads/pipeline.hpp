#pragma once

#include <functional>
#include <memory>

#include "support/stream.hpp"

// Stream adapters that put a reader or a writer on its own thread, behind a bounded buffer.
namespace graft {

class PipeThread;

/// Reads `source` on another thread, a little ahead of the reader. Errors surface in `read`.
class ReadAhead final : public ZeroCopySource {
public:
    explicit ReadAhead(Source& source);
    ~ReadAhead() override;
    std::string_view lend(std::span<char> spare) override;

private:
    std::unique_ptr<PipeThread> thread_;
};

/// Hands what is written to `consumer`, which reads it on another thread. The consumer's error
/// surfaces in `write` or `finish`. Without `finish` it sees an interrupt, never a clean end.
class BackgroundSink final : public Sink {
public:
    explicit BackgroundSink(std::function<void(Source&)> consumer);
    ~BackgroundSink() override;
    void write(std::string_view bytes) override;
    /// Ends the stream and waits for the consumer.
    void finish();

private:
    std::unique_ptr<PipeThread> thread_;
};

}  // namespace graft
