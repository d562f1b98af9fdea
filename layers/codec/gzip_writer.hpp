#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <string>

#include "support/stream.hpp"

namespace graft {

/// Writes a single gzip member from plain bytes and from ready-made DEFLATE streams. Many members
/// would be simpler, but several readers are slow on them or stop after the first.
///
/// Plain bytes are compressed in chunks of a fixed size, so `threads` never changes the output.
class GzipWriter final : public Sink {
public:
    GzipWriter(Sink& output, std::size_t threads);

    void write(std::string_view bytes) override;
    /// Adds a DEFLATE stream as it is. `plain` gets what it inflates to.
    void splice(Source& deflated, Sink& plain);
    void finish();

private:
    void account_for(std::string_view bytes);
    void flush();
    void write_finished_chunks(std::size_t may_remain);

    Sink* output_;
    std::size_t threads_;
    std::string chunk_;
    std::deque<std::future<std::string>> compressing_;
    std::uint32_t crc_ = 0;
    std::uint32_t size_ = 0;  // gzip keeps it modulo 2^32
};

}  // namespace graft
