#pragma once

#include <exception>
#include <string>
#include <vector>

#include "support/stream.hpp"

struct archive;
struct archive_entry;

namespace graft {

/// A libarchive reader over a Source. As a Source itself, it gives the current member's content.
class LibarchiveStream final : public ZeroCopySource {
public:
    /// `configure` turns on formats and filters. `what` is what the input should be, for messages.
    LibarchiveStream(Source& input, void (*configure)(archive*), std::string what);

    /// Returns null at the end. The header is valid until the next call.
    archive_entry* next_header();
    /// Counts the input bytes that libarchive has consumed.
    [[nodiscard]] std::uint64_t position() const;
    /// Whether the last `next_header` found any bytes, if only an end marker.
    [[nodiscard]] bool header_had_bytes() const;
    std::string_view lend(std::span<char> spare) override;

private:
    static void release(archive* reader);
    [[noreturn]] void fail() const;

    Source* input_;
    std::string what_;
    std::vector<char> buffer_ = std::vector<char>(kBufferSize);
    bool is_sparse_ = false;
    std::string_view unread_;
    std::exception_ptr input_failure_;
    Handle<archive, release> reader_;
};

}  // namespace graft
