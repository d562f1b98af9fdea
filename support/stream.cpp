#include "support/stream.hpp"

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

std::size_t ZeroCopySource::read(std::span<char> buffer) {
    const std::string_view bytes = lend(buffer);
    return bytes.data() == buffer.data() ? bytes.size() : bytes.copy(buffer.data(), buffer.size());
}

std::size_t read_fully(Source& source, std::span<char> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const std::size_t count = source.read(buffer.subspan(filled));
        if (count == 0) {
            break;
        }
        filled += count;
    }
    return filled;
}

std::string read_all(Source& source, std::size_t limit, std::size_t expected) {
    std::string text;
    text.reserve(std::min(expected, limit));
    CallbackSink sink([&](std::string_view bytes) {
        if (bytes.size() > limit - text.size()) {
            throw Error::damaged("it is larger than the limit of {} bytes", limit);
        }
        text += bytes;
    });
    copy_stream(source, sink);
    return text;
}

std::uint64_t copy_stream(Source& source, Sink& sink) {
    // The buffer is left uninitialised, since this runs for each of a layer's many small files.
    const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferSize);
    std::uint64_t total = 0;
    while (true) {
        const std::string_view bytes = source.lend({buffer.get(), kBufferSize});
        if (bytes.empty()) {
            return total;
        }
        throw_if_cancelled();
        sink.write(bytes);
        total += bytes.size();
    }
}

void drain(Source& source) {
    CallbackSink nowhere([](std::string_view /*bytes*/) {});
    copy_stream(source, nowhere);
}

std::string_view take_front(std::string_view& bytes, std::size_t count) {
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(front.size());
    return front;
}

std::size_t StringSource::read(std::span<char> buffer) {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), position_);
    position_ += count;
    return count;
}

Opener string_opener(std::string bytes) {
    return [bytes = std::move(bytes)] { return std::make_unique<StringSource>(bytes); };
}

void LineSink::write(std::string_view bytes) {
    for (auto end = bytes.find_first_of("\r\n"); end != std::string_view::npos;
         end = bytes.find_first_of("\r\n")) {
        line_ += bytes.substr(0, end);
        finish();
        bytes.remove_prefix(end + 1);
    }
    if (line_.append(bytes).size() > 2 * kMiB) {
        line_.erase(0, line_.size() - kMiB);
    }
}

}  // namespace graft
