#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/handle.hpp"

namespace graft {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
/// Large enough to amortise a system call, small enough to stay in a core's cache.
inline constexpr std::size_t kBufferSize = 256 * kKiB;

/// A run of bytes in a file, a blob or a tar.
struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    [[nodiscard]] std::uint64_t end() const { return offset + size; }
    bool operator==(const Extent&) const = default;
};

class Source : NonMovable {
public:
    virtual ~Source() = default;
    /// Blocks until it has some bytes for a non-empty `buffer`. Returns 0 only at the end.
    virtual std::size_t read(std::span<char> buffer) = 0;
    /// Like `read`, but the bytes need not be put in `spare`. They last until the next call.
    virtual std::string_view lend(std::span<char> spare) { return {spare.data(), read(spare)}; }
};

/// A source that may have its bytes in memory anyway, and can then spare its reader a copy.
class ZeroCopySource : public Source {
public:
    std::string_view lend(std::span<char> spare) override = 0;
    std::size_t read(std::span<char> buffer) final;
};

class Sink : NonMovable {
public:
    virtual ~Sink() = default;
    virtual void write(std::string_view bytes) = 0;
};

using SourcePtr = std::unique_ptr<Source>;
/// Opens the same bytes afresh on each call, so that a failed transfer can be replayed.
using Opener = std::function<SourcePtr()>;

/// Fills `buffer` unless the source ends first.
std::size_t read_fully(Source& source, std::span<char> buffer);
/// Throws a `Damaged` error past `limit` bytes. Memory for `expected` bytes is reserved at once.
std::string read_all(Source& source, std::size_t limit, std::size_t expected = 0);
/// Returns the number of bytes moved.
std::uint64_t copy_stream(Source& source, Sink& sink);
/// Reads to the end, which is when a source verifies what it gave.
void drain(Source& source);
/// Removes and returns up to `count` bytes from the front of `bytes`.
std::string_view take_front(std::string_view& bytes, std::size_t count);

class StringSource final : public Source {
public:
    explicit StringSource(std::string bytes) : bytes_(std::move(bytes)) {}
    std::size_t read(std::span<char> buffer) override;

private:
    std::string bytes_;
    std::size_t position_ = 0;
};

Opener string_opener(std::string bytes);

class StringSink final : public Sink {
public:
    void write(std::string_view bytes) override { text_ += bytes; }
    [[nodiscard]] std::string take() { return std::exchange(text_, {}); }

private:
    std::string text_;
};

class CallbackSink final : public Sink {
public:
    explicit CallbackSink(std::function<void(std::string_view)> callback)
        : callback_(std::move(callback)) {}
    void write(std::string_view bytes) override { callback_(bytes); }

private:
    std::function<void(std::string_view)> callback_;
};

/// Makes a source of a function that does what `Source::read` does. It may own what it reads.
template <typename Read>
SourcePtr source_from(Read function) {
    class Adapter final : public Source {
    public:
        explicit Adapter(Read&& given) : read_(std::move(given)) {}

        std::size_t read(std::span<char> buffer) override { return read_(buffer); }

    private:
        Read read_;
    };
    return std::make_unique<Adapter>(std::move(function));
}

/// C libraries take bytes as `unsigned char`.
inline unsigned char* as_unsigned(char* bytes) {
    return reinterpret_cast<unsigned char*>(bytes);
}
inline const unsigned char* as_unsigned(const char* bytes) {
    return reinterpret_cast<const unsigned char*>(bytes);
}

/// Gives each line, without its end, to a function. A CR ends one too, as in a progress bar.
class LineSink final : public Sink {
public:
    explicit LineSink(std::function<void(std::string_view)> on_line)
        : on_line_(std::move(on_line)) {}

    /// A line that is longer than a mebibyte may lose its start.
    void write(std::string_view bytes) override;
    void finish() { on_line_(std::exchange(line_, {})); }

private:
    std::function<void(std::string_view)> on_line_;
    std::string line_;
};

}  // namespace graft
