#include "containers/log.hpp"

#include <fcntl.h>

#include <algorithm>

#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

using Visitor = std::function<void(LogSink::Stream, std::string_view)>;

/// Returns where the first record that is not whole yet starts.
std::uint64_t read_records(const Fd& log, std::uint64_t offset, const Visitor& visit) {
    const InputFile file(path_of_descriptor(log));  // as long as it is by now
    constexpr std::size_t kHeaderSize = 5;
    while (true) {
        throw_if_cancelled();
        const std::string header = file.read_at(offset, kHeaderSize);
        if (header.size() < kHeaderSize) {
            return offset;
        }
        ByteReader fields(header);
        const auto stream = static_cast<LogSink::Stream>(fields.little_endian<std::uint8_t>());
        const std::size_t size = fields.little_endian<std::uint32_t>();
        const std::string bytes = file.read_at(offset + kHeaderSize, std::min(size, kMiB));
        if (bytes.size() < size) {
            return offset;
        }
        visit(stream, bytes);
        offset += kHeaderSize + size;
    }
}

std::uint64_t count_lines(const Fd& file) {
    std::uint64_t lines = 0;
    bool in_mid_line = false;
    read_records(file, 0, [&](LogSink::Stream /*stream*/, std::string_view bytes) {
        lines += static_cast<std::uint64_t>(std::ranges::count(bytes, '\n'));
        in_mid_line = !bytes.ends_with('\n');
    });
    return lines + (in_mid_line ? 1 : 0);
}

}  // namespace

LogSink::LogSink(const Container& container, Stream stream, Sink* next)
    : file_(open_file(container.log(), O_WRONLY | O_CREAT | O_APPEND, 0600)),
      stream_(stream),
      next_(next) {}

void LogSink::write(std::string_view bytes) {
    std::string record(1, static_cast<char>(stream_));
    append_little_endian(record, static_cast<std::uint32_t>(bytes.size()));
    try {
        write_all(file_.get(), record.append(bytes), "the log");
    } catch (const Error&) {
        // Ignored: a full disk must not stop the container.
    }
    if (next_ != nullptr) {
        next_->write(bytes);
    }
}

void print_log(const Container& container, const LogRequest& request, Sink& output, Sink& errors) {
    if (!path_exists(container.log())) {
        return;
    }
    const Fd file = open_file(container.log(), O_RDONLY);
    const std::uint64_t lines = request.last_lines ? count_lines(file) : 0;
    std::uint64_t skipped = lines - std::min(lines, request.last_lines.value_or(0));
    const Visitor print = [&](LogSink::Stream stream, std::string_view bytes) {
        while (skipped > 0 && !bytes.empty()) {
            const Cut line = cut(bytes, "\n");
            bytes = line.after;
            skipped -= line.found ? 1 : 0;
        }
        (stream == LogSink::Stream::Errors ? errors : output).write(bytes);
    };
    std::uint64_t offset = read_records(file, 0, print);
    if (const auto process = request.follow ? container.process() : std::nullopt) {
        while (!process->ends_within(std::chrono::milliseconds(100))) {
            offset = read_records(file, offset, print);
        }
        container.await_clean_up();
        read_records(file, offset, print);
    }
}

}  // namespace graft
