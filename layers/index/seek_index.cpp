#include "layers/index/seek_index.hpp"

#include <algorithm>

#include "layers/codec/block_reader.hpp"
#include "layers/codec/decompress.hpp"
#include "layers/codec/gzip_spans.hpp"
#include "layers/codec/limits.hpp"
#include "layers/codec/zstd.hpp"
#include "support/error.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

constexpr std::string_view kSeekIndexHeader = "graft-index-2\n";

/// Several spans are in memory at once. zlib's longest blocks give half of this.
constexpr std::uint64_t kMaxSpanSize = 16 * kMiB;

void require_sound(bool holds) {
    if (!holds) {
        throw Error::damaged("a seek index is corrupt");
    }
}

Digest read_digest(ByteReader& fields) {
    const auto digest = Digest::try_parse(fields.text());
    require_sound(digest.has_value());
    return digest.value_or(Digest());
}

/// An index may be anybody's, so no number in it may lead a reader astray or exhaust its memory.
void require_order(const SeekIndex& index) {
    const std::vector<Checkpoint>& points = index.checkpoints;
    require_sound(index.codec <= Codec::Frames && points.size() >= 2 && points[0].blob_bit == 0 &&
                  points[0].tar_offset == 0 && points[0].window_offset == 0 &&
                  points[0].hash_state == Sha256().state() && points.back().blob_bit % 8 == 0 &&
                  index.tar_size() <= kMaxContent);
    for (std::size_t i = 1; i < points.size(); ++i) {
        const Checkpoint& before = points[i - 1];
        const std::uint64_t least = i + 1 < points.size() ? kSpanSize : 0;
        require_sound(points[i].blob_bit >=
                          before.blob_bit + (least > 0 || index.codec == Codec::Gzip ? 8 : 0) &&
                      points[i].blob_bit / 8 <= kMaxContent &&
                      points[i].tar_offset >= before.tar_offset + least &&
                      points[i].tar_offset <= index.tar_size() &&
                      points[i].window_offset - before.window_offset <= 4 * kWindowSize);
    }
    for (const MemberContent& member : index.members) {
        require_sound(member.extent.offset <= index.tar_size() &&
                      member.extent.size <= index.tar_size() - member.extent.offset);
    }
}

}  // namespace

std::string SeekIndex::pack() const {
    std::string bytes(kSeekIndexHeader);
    for (const Digest* digest : {&blob, &diff_id, &table, &windows}) {
        append_text(bytes, digest->str());
    }
    append_little_endian(bytes, static_cast<std::uint8_t>(codec));
    append_little_endian(bytes, static_cast<std::uint8_t>(has_sparse_files));
    append_little_endian(bytes, static_cast<std::uint32_t>(checkpoints.size()));
    for (const Checkpoint& checkpoint : checkpoints) {
        append_little_endian(bytes, checkpoint.blob_bit);
        append_little_endian(bytes, checkpoint.tar_offset);
        append_little_endian(bytes, checkpoint.window_offset);
        append_text(bytes, checkpoint.hash_state);
    }
    append_little_endian(bytes, static_cast<std::uint32_t>(members.size()));
    for (const MemberContent& member : members) {
        append_little_endian(bytes, member.extent.offset);
        append_little_endian(bytes, member.extent.size);
        append_little_endian(bytes, member.crc64);
    }
    return compress_zstd([&](Sink& sink) { sink.write(bytes); });
}

SeekIndex SeekIndex::unpack(SourcePtr packed) {
    const std::string bytes = read_all(
        *decompress_zstd(std::make_unique<InputBuffer>(std::move(packed))), kMaxSeekIndexSize);
    ByteReader fields(bytes);
    const auto number = [&] { return fields.little_endian<std::uint64_t>(); };
    const auto count = [&](std::uint64_t limit) {
        const auto stated = fields.little_endian<std::uint32_t>();
        require_sound(stated <= limit && stated <= fields.remaining() / (3 * sizeof number()));
        return stated;
    };
    require_sound(fields.bytes(kSeekIndexHeader.size()) == kSeekIndexHeader);
    SeekIndex index{.blob = read_digest(fields),
                    .diff_id = read_digest(fields),
                    .table = read_digest(fields),
                    .windows = read_digest(fields),
                    .codec = static_cast<Codec>(fields.little_endian<std::uint8_t>()),
                    .has_sparse_files = fields.little_endian<std::uint8_t>() != 0};
    index.checkpoints.resize(count(kMaxContent / kSpanSize + 2));
    for (Checkpoint& checkpoint : index.checkpoints) {
        checkpoint = {.blob_bit = number(),
                      .tar_offset = number(),
                      .window_offset = number(),
                      .hash_state = std::string(fields.text())};
    }
    index.members.resize(count(kMaxFiles));
    for (MemberContent& member : index.members) {
        member = {.extent = {.offset = number(), .size = number()}, .crc64 = number()};
    }
    require_order(index);
    return index;
}

std::size_t SeekIndex::span_at(std::uint64_t tar_offset) const {
    const auto starts = std::span(checkpoints).first(span_count());
    const auto next = std::ranges::upper_bound(starts, tar_offset, {}, &Checkpoint::tar_offset);
    return static_cast<std::size_t>(next - starts.begin()) - 1;
}

Extent SeekIndex::in_blob(std::size_t span) const {
    const std::uint64_t begin = checkpoints[span].blob_bit / 8;
    return {.offset = begin, .size = (checkpoints[span + 1].blob_bit + 7) / 8 - begin};
}

Extent SeekIndex::in_tar(std::size_t span) const {
    const std::uint64_t begin = checkpoints[span].tar_offset;
    return {.offset = begin, .size = checkpoints[span + 1].tar_offset - begin};
}

Extent SeekIndex::in_windows(std::size_t span) const {
    const std::uint64_t begin = checkpoints[span].window_offset;
    return {.offset = begin, .size = checkpoints[span + 1].window_offset - begin};
}

std::optional<std::string> SeekIndex::obstacle() const {
    for (std::size_t span = 0; span < span_count(); ++span) {
        if (std::max(in_tar(span).size, in_blob(span).size) > kMaxSpanSize) {
            return codec == Codec::Gzip
                       ? "its gzip has a block of over 15 MiB"
                       : "it is compressed in frames that are too large, as a single zstd frame is";
        }
    }
    return has_sparse_files ? std::optional("its tar has sparse files") : std::nullopt;
}

std::string SeekIndex::decode(std::size_t span, std::string bytes,
                              std::string packed_window) const {
    const Checkpoint& begin = checkpoints[span];
    const Checkpoint& end = checkpoints[span + 1];
    const std::size_t size = in_tar(span).size;
    if (codec == Codec::Gzip) {
        const std::string window = unpack_window(std::move(packed_window));
        bytes = inflate_span({.bytes = bytes,
                              .begin_bit = begin.blob_bit,
                              .end_bit = end.blob_bit,
                              .window = window},
                             size)
                    .content;
    } else if (codec == Codec::Frames) {
        bytes = read_all(*decompress(std::make_unique<StringSource>(std::move(bytes))), size, size);
    }
    Sha256 hash(begin.hash_state, begin.tar_offset);
    hash.write(bytes);
    const bool is_last = span + 1 == span_count();
    if (bytes.size() != size ||
        (is_last ? hash.finish() != diff_id : hash.state() != end.hash_state)) {
        throw Error::damaged("the bytes from {} on do not match their hash", in_blob(span).offset);
    }
    return bytes;
}

std::string unpack_window(std::string packed) {
    auto input = std::make_unique<InputBuffer>(std::make_unique<StringSource>(std::move(packed)));
    return input->peek().empty() ? "" : read_all(*decompress_zstd(std::move(input)), kWindowSize);
}

}  // namespace graft
