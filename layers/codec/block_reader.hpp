#pragma once

#include <memory>

#include "support/stream.hpp"

struct inflate_state;  // NOLINT(readability-identifier-naming): the name is ISA-L's

namespace graft {

/// How far back a DEFLATE block may refer.
inline constexpr std::size_t kWindowSize = 32 * kKiB;

/// Inflates DEFLATE streams one block at a time, and says at which bit each block starts. As a
/// Source, it gives the bytes between two streams, such as gzip's trailer and header.
///
/// zlib can find blocks too, at half the speed. ISA-L stops only at the end of a stream, so it is
/// given each block as a stream of its own: marked as final, with the output so far as dictionary.
class BlockReader final : public Source {
public:
    /// `joinable` gets a copy of the input in which no block is final.
    explicit BlockReader(Source& input, Sink* joinable = nullptr);
    ~BlockReader() override;

    /// Starts or resumes a stream at `bit` of the next byte. `window` is the output before that.
    void start_stream(std::string_view window = {}, unsigned bit = 0);
    /// Returns whether the block is its stream's last.
    bool begin_block();
    /// Returns more of the block's output, which lasts until the next call, or nothing at its end.
    std::string_view inflate();

    /// Between blocks, counts the input's bits so far.
    [[nodiscard]] std::uint64_t position() const { return (passed_ + byte_) * 8 + bit_; }
    /// Between blocks, gives the `sparse_window` from which inflating can resume.
    std::string window();

    std::size_t read(std::span<char> buffer) override;
    /// After a final block, tells whether the input has no further byte.
    bool is_at_end();
    /// Ends the joinable copy on a byte boundary.
    void finish_copy();

private:
    [[nodiscard]] std::span<char> ahead() const;
    void read_ahead(std::size_t wanted);
    void skip_to_whole_byte();

    Source* input_;
    Sink* joinable_;
    std::unique_ptr<inflate_state> state_;

    std::unique_ptr<char[]> storage_;
    std::size_t filled_ = 0;
    bool is_exhausted_ = false;
    /// The number of input bytes that came before those in `storage_`.
    std::uint64_t passed_ = 0;
    /// The first byte that has not been taken, and the bit at which the next block starts.
    std::size_t byte_ = 0;
    unsigned bit_ = 0;

    /// The output starts with earlier output, which later blocks may refer to.
    std::unique_ptr<char[]> output_;
    std::size_t produced_ = 0;
    bool is_in_block_ = false;
};

}  // namespace graft
