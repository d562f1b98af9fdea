#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <string>

#include "layers/codec/checkpoints.hpp"
#include "layers/codec/gzip_member.hpp"

namespace graft {

/// Writes a single gzip member from plain bytes and from ready-made DEFLATE streams. Many members
/// would be simpler, but several readers are slow on them or stop after the first.
///
/// Plain bytes are compressed in chunks of a fixed size, so `threads` never changes the output.
class GzipWriter final : public Sink {
public:
    /// A `log` gets checkpoints, which do not change the output either.
    GzipWriter(Sink& output, std::size_t threads, CheckpointLog* log = nullptr);

    void write(std::string_view bytes) override;
    /// Adds a DEFLATE stream as it is. `plain` gets what it inflates to.
    void splice(Source& deflated, Sink& plain);
    void finish();

private:
    struct Chunk {
        std::future<std::string> deflated;
        bool starts_span = false;
    };

    [[nodiscard]] bool is_checkpoint_due() const { return log_ != nullptr && log_->is_due(taken_); }
    void account_for(std::string_view bytes);
    void emit(std::string_view bytes);
    void compress_chunk(std::launch when);
    void flush();
    void write_finished_chunks(std::size_t may_remain);

    Sink* output_;
    std::size_t threads_;
    CheckpointLog* log_;
    std::string chunk_;
    bool chunk_starts_span_ = false;
    std::deque<Chunk> compressing_;
    GzipTrailer trailer_;
    std::uint64_t taken_ = 0;
    std::uint64_t emitted_ = 0;
};

}  // namespace graft
