#pragma once

#include <mutex>
#include <vector>

#include "support/digest.hpp"

// A layer is cut into spans, each of which can be fetched, decoded and verified by itself.
namespace graft {

/// A span has at least this much of the tar, unless it is the last.
inline constexpr std::uint64_t kSpanSize = kMiB;

/// How a span is decoded. The numbers are stored in seek indexes.
enum class Codec : std::uint8_t {
    Plain,
    Gzip,
    Frames,  ///< Each span is a whole stream, as zstd's frames are.
};

/// The start of a span.
struct Checkpoint {
    std::uint64_t blob_bit = 0;
    std::uint64_t tar_offset = 0;
    /// Where its window starts among the layer's windows, which are zstd frames in a row.
    std::uint64_t window_offset = 0;
    /// The `Sha256::state` of the tar up to here, on the way to the diff ID.
    std::string hash_state;
};

/// Collects a layer's checkpoints in the one pass that reads or writes it. The decoder or encoder
/// marks each before it gives out any later byte of the tar, and another thread hashes that tar.
class CheckpointLog : NonMovable {
public:
    explicit CheckpointLog(Sink& windows);

    void set_codec(Codec codec) { codec_ = codec; }
    [[nodiscard]] Codec codec() const { return codec_; }

    [[nodiscard]] bool is_due(std::uint64_t tar_offset) const { return tar_offset >= next_due_; }
    void mark(std::uint64_t tar_offset, std::string_view window = {});
    /// Gives the first mark that has no place in the blob yet its place. An encoder knows that only
    /// when all before it has been compressed.
    void locate(std::uint64_t blob_bit);

    /// Takes the next bytes of the tar.
    void hash(std::string_view bytes);
    /// Returns the diff ID, once all of the tar has been hashed.
    Digest finish_hash() { return hash_.finish(); }

    /// The last of the result is no span's start, and holds the sizes.
    std::vector<Checkpoint> finish(std::uint64_t blob_size);

private:
    Sink* windows_;
    Codec codec_ = Codec::Frames;
    std::uint64_t next_due_ = kSpanSize;
    std::uint64_t windows_size_ = 0;

    std::mutex mutex_;
    std::vector<Checkpoint> checkpoints_;
    std::size_t located_ = 1;

    Sha256 hash_;
    std::uint64_t hashed_bytes_ = 0;
    std::size_t hashed_checkpoints_ = 1;
};

}  // namespace graft
