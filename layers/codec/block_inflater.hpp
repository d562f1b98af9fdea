#pragma once

#include <memory>
#include <span>

#include "support/stream.hpp"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's

namespace graft {

/// Inflates a DEFLATE stream one block at a time, and says at which bit each block ends.
///
/// zlib can do that too, at half the speed. ISA-L stops only at the end of a stream, so it is given
/// each block as a stream of its own: marked as final, with the output so far as its dictionary.
class BlockInflater : NonMovable {
public:
    static constexpr std::size_t kLongestHeader = 320;
    /// How many bytes past a block's end may have been taken.
    static constexpr std::size_t kOverrun = 8;

    explicit BlockInflater(Sink& plain);
    ~BlockInflater();

    /// Starts the block at bit `bit` of `input`'s first byte, and takes that byte. `input` has the
    /// whole header, unless the stream is cut short.
    void begin(std::span<const char> input, unsigned bit);
    /// Returns how many bytes it took: all of them, unless the block has ended.
    std::size_t inflate(std::span<char> input);

    [[nodiscard]] bool has_ended() const;
    /// Counts the bits that were taken, but come after the block.
    [[nodiscard]] std::size_t unused_bits() const;

private:
    Sink* plain_;
    std::unique_ptr<inflate_state> state_;
    /// The buffer starts with earlier output, which later blocks may refer to.
    std::unique_ptr<char[]> output_;
    std::size_t filled_ = 0;
};

}  // namespace graft
