#include <rapidcheck.h>
#include <zlib.h>

#include <optional>
#include <random>

#include "layers/codec/decompress.hpp"
#include "layers/codec/gzip_writer.hpp"
#include "layers/codec/zstd.hpp"
#include "layers/index/parallel_inflate.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

constexpr int kRaw = -15;
constexpr int kGzip = 31;

std::string sample(std::size_t size, unsigned alphabet, unsigned seed) {
    std::mt19937 dice(seed);
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(dice() % alphabet); });
    return bytes;
}

/// Each part ends a block, which leaves block headers at any bit of a byte.
std::string zlib_deflate(const std::vector<std::string>& parts, int framing, int level = 6,
                         int flush = Z_BLOCK, gz_header* header = nullptr) {
    z_stream stream{};
    deflateInit2(&stream, level, Z_DEFLATED, framing, 1, Z_DEFAULT_STRATEGY);
    if (header != nullptr) {
        deflateSetHeader(&stream, header);
    }
    std::string out(4 * kMiB, '\0');
    stream.next_out = as_unsigned(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    for (const std::string& part : parts) {
        stream.next_in = as_unsigned(part.data());
        stream.avail_in = static_cast<uInt>(part.size());
        deflate(&stream, &part == &parts.back() ? Z_NO_FLUSH : flush);
    }
    deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
    return out;
}

/// Returns nothing unless `gzip` is exactly one valid member.
std::optional<std::string> zlib_gunzip(const std::string& gzip) {
    z_stream stream{};
    inflateInit2(&stream, kGzip);
    std::string out(8 * kMiB, '\0');
    stream.next_in = as_unsigned(gzip.data());
    stream.avail_in = static_cast<uInt>(gzip.size());
    stream.next_out = as_unsigned(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
    out.resize(stream.total_out);
    inflateEnd(&stream);
    return whole ? std::optional(out) : std::nullopt;
}

std::string decompressed(const std::string& bytes, std::size_t step) {
    return read_all(*decompress(std::make_unique<Trickle>(bytes, step)), 16 * kMiB);
}

std::string splice_error(const std::string& deflated) {
    StringSink ignored;
    Trickle source(deflated, 3);
    return error_of([&] { GzipWriter(ignored, 1).splice(source, ignored); });
}

TEST_CASE("any DEFLATE streams splice into one gzip member") {
    const bool holds = rc::check([] {
        StringSink gzip;
        GzipWriter writer(gzip, 2);
        std::string expected;
        const int streams = *rc::gen::inRange(1, 5);
        for (int stream = 0; stream < streams; ++stream) {
            std::vector<std::string> parts(*rc::gen::inRange<std::size_t>(1, 6));
            std::string content;
            for (std::string& part : parts) {
                part = sample(*rc::gen::element<std::size_t>(0, 1, 7, 300, 5000, 300'000),
                              *rc::gen::element(1U, 4U, 256U), *rc::gen::arbitrary<unsigned>());
                content += part;
            }
            Trickle deflated(
                zlib_deflate(parts, kRaw, *rc::gen::element(0, 1, 6),
                             *rc::gen::element(Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH)),
                *rc::gen::element<std::size_t>(1, 2, 5, 4096, kMiB));
            StringSink plain;
            writer.write("header");
            writer.splice(deflated, plain);
            RC_ASSERT(plain.take() == content);
            expected += "header" + content;
        }
        writer.finish();
        RC_ASSERT(zlib_gunzip(gzip.take()) == expected);
    });
    CHECK(holds);
}

/// Long runs that repeat at all distances, so that blocks refer back across checkpoints.
std::string echoing_sample(std::size_t size, unsigned seed) {
    std::mt19937 dice(seed);
    std::string bytes = sample(100, 256, seed);
    while (bytes.size() < size) {
        const std::size_t distance = 1 + dice() % std::min<std::size_t>(bytes.size(), 40'000);
        bytes += bytes.substr(bytes.size() - distance, dice() % 200) + static_cast<char>(dice());
    }
    return bytes;
}

/// Checks that each span decodes by itself, and only from its own bytes.
void require_spans(const std::string& blob, const std::string& content, CheckpointLog& log,
                   StringSink& written) {
    log.hash(content);
    const SeekIndex index{
        .diff_id = log.finish_hash(), .codec = log.codec(), .checkpoints = log.finish(blob.size())};
    const std::string windows = written.take();
    const auto part = [](const std::string& all, const Extent& extent) {
        return all.substr(extent.offset, extent.size);
    };
    RC_ASSERT(index.diff_id == Digest::of(content));
    RC_ASSERT(index.span_count() > 1U);
    RC_ASSERT(SeekIndex::unpack(std::make_unique<StringSource>(index.pack())).pack() ==
              index.pack());
    for (std::size_t span = 0; span < index.span_count(); ++span) {
        const std::string window = part(windows, index.in_windows(span));
        std::string bytes = part(blob, index.in_blob(span));
        RC_ASSERT(index.decode(span, bytes, window) == part(content, index.in_tar(span)));
        bytes[bytes.size() / 2] ^= 4;
        std::string decoded = part(content, index.in_tar(span));
        error_of([&] { decoded = index.decode(span, bytes, window); });
        RC_ASSERT(decoded == part(content, index.in_tar(span)));
    }
    StringSource input(blob);
    StringSource given(windows);
    CheckpointLog again(written);
    RC_ASSERT(read_all(*inflate_in_parallel(input, index, given, 3, again), SIZE_MAX) == content);
    RC_ASSERT(written.take() == windows);
}

TEST_CASE("an index of another codec does not guide gzip's inflaters") {
    SeekIndex index;
    index.codec = Codec::Frames;
    StringSource nothing("");
    StringSink windows;
    CheckpointLog log(windows);
    CHECK(error_of([&] { inflate_in_parallel(nothing, index, nothing, 1, log); }) ==
          "its checkpoints are not those of gzip");
}

TEST_CASE("checkpoints, whether read or written, let each span be inflated alone") {
    const bool holds = rc::check([] {
        const std::string content =
            echoing_sample(*rc::gen::inRange<std::size_t>(0, 999'999) + 3 * kMiB / 2,
                           *rc::gen::arbitrary<unsigned>());
        const std::size_t middle = *rc::gen::inRange<std::size_t>(0, content.size());
        const int level = *rc::gen::element(0, 1, 4);
        StringSink windows;
        CheckpointLog log(windows);
        if (*rc::gen::arbitrary<bool>()) {
            const std::string gzip = zlib_deflate(
                {content.substr(0, middle), content.substr(middle)}, kGzip, level, Z_SYNC_FLUSH);
            RC_ASSERT(read_all(*decompress(std::make_unique<Trickle>(gzip, 5000), &log),
                               SIZE_MAX) == content);
            require_spans(gzip, content, log, windows);
            return;
        }
        StringSink gzip;
        StringSink plain;
        GzipWriter writer(gzip, 2, &log);
        writer.write(content.substr(0, middle));
        StringSource deflated(zlib_deflate({content.substr(middle)}, kRaw, level));
        writer.splice(deflated, plain);
        writer.finish();
        require_spans(gzip.take(), content, log, windows);
    });
    CHECK(holds);
}

TEST_CASE("a spliced stream must end exactly where its bytes do") {
    const std::string whole = zlib_deflate({"some text", "and more"}, kRaw);
    CHECK(splice_error(whole).empty());
    CHECK(splice_error(whole + "x") == "the compressed data ends before its stated length");
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK(splice_error(whole.substr(0, size)) == "the compressed data is cut short");
    }
}

TEST_CASE("a damaged stream is spliced only if zlib can read it too") {
    const std::string whole = zlib_deflate({sample(700, 3, 1), sample(900, 20, 2), "end"}, kRaw);
    std::size_t spliced = 0;
    for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
        std::string altered = whole;
        altered[bit / 8] =
            static_cast<char>(static_cast<unsigned char>(altered[bit / 8]) ^ (1U << (bit % 8)));
        StringSink gzip;
        StringSink plain;
        StringSource source(altered);
        GzipWriter writer(gzip, 1);
        if (error_of([&] { writer.splice(source, plain); }).empty()) {
            writer.finish();
            CHECK((zlib_gunzip(gzip.take()) == plain.take()));
            ++spliced;
        }
    }
    CHECK(spliced > 0);
    CHECK(spliced < whole.size() * 8);
}

TEST_CASE("later blocks of a spliced stream may refer to earlier ones") {
    const std::string refrain = sample(30'000, 256, 1);
    std::vector<std::string> parts;
    std::string content;
    for (unsigned i = 0; i < 80; ++i) {
        content += parts.emplace_back(refrain + sample(i, 256, i));
    }
    StringSource deflated(zlib_deflate(parts, kRaw));
    StringSink gzip;
    StringSink plain;
    GzipWriter writer(gzip, 1);
    writer.splice(deflated, plain);
    writer.finish();
    CHECK((plain.take() == content));
    CHECK((zlib_gunzip(gzip.take()) == content));
}

TEST_CASE("neither threads nor the size of writes change the compressed bytes") {
    const std::string text = sample(3 * kMiB + 17, 16, 1);
    const auto compress = [&](std::size_t threads, std::size_t step) {
        StringSink gzip;
        GzipWriter writer(gzip, threads);
        Trickle source(text, step);
        copy_stream(source, writer);
        writer.finish();
        return gzip.take();
    };
    const std::string reference = compress(1, kMiB);
    CHECK((zlib_gunzip(reference) == text));
    CHECK((compress(7, 1000) == reference));
}

TEST_CASE("gzip of many members is read, wherever the reads fall") {
    std::string field = "a field";
    gz_header header{.extra = as_unsigned(field.data()),
                     .extra_len = 7,
                     .name = as_unsigned(field.data()),
                     .comment = as_unsigned(field.data()),
                     .hcrc = 1};
    std::string members;
    std::string expected;
    for (unsigned i = 0; i < 60; ++i) {
        const std::string part = sample(std::size_t{i} * i * 9, 1 + i * 4, i);
        members += zlib_deflate({part}, kGzip, static_cast<int>(i % 3), Z_BLOCK,
                                i % 2 == 0 ? &header : nullptr);
        expected += part;
    }
    for (const std::size_t step : {1U, 2U, 3U, 7U, 8U, 9U, 64U, 1000U, 1'000'000U}) {
        CHECK((decompressed(members, step) == expected));
    }
}

std::string zstd_frame(std::string_view text) {
    return compress_zstd([&](Sink& sink) { sink.write(text); });
}

TEST_CASE("compressed data that is cut short or altered is refused") {
    const std::string text = sample(200, 8, 1);
    for (const std::string& whole : {zlib_deflate({text}, kGzip), zstd_frame(text)}) {
        CHECK(decompressed(whole, 5) == text);
        for (std::size_t size = 4; size < whole.size(); ++size) {
            CHECK_THROWS_AS(decompressed(whole.substr(0, size), 5), Error);
        }
        std::string altered = whole;
        ++altered[whole.size() / 2];
        CHECK_THROWS_AS(decompressed(altered, 5), Error);
        CHECK_THROWS_AS(decompressed(whole + "trailing text", 5), Error);
    }
}

TEST_CASE("zstd may start with a skippable frame") {
    const std::string skippable("\x50\x2a\x4d\x18\x02\0\0\0hi", 10);
    CHECK(decompressed(skippable + zstd_frame("one") + zstd_frame("two"), 1) == "onetwo");
}

}  // namespace
}  // namespace graft::testing
