#include "layers/codec/gzip_writer.hpp"

#include "layers/codec/inflate.hpp"
#include "layers/codec/joinable_deflate.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;

/// Changing the chunk size changes every new layer's digest.
constexpr std::size_t kChunkSize = 512 * kKiB;
/// The header has no name, no time, and "unknown" for the system.
constexpr auto kHeader = "\x1f\x8b\x08\0\0\0\0\0\0\xff"sv;
constexpr auto kEmptyFinalBlock = "\x03\0"sv;

}  // namespace

GzipWriter::GzipWriter(Sink& output, std::size_t threads) : output_(&output), threads_(threads) {
    output_->write(kHeader);
}

void GzipWriter::write(std::string_view bytes) {
    account_for(bytes);
    while (!bytes.empty()) {
        chunk_ += take_front(bytes, kChunkSize - chunk_.size());
        if (chunk_.size() == kChunkSize) {
            compressing_.push_back(std::async(
                std::launch::async,
                [chunk = std::exchange(chunk_, {})] { return deflate_joinable(chunk); }));
            write_finished_chunks(threads_);
        }
    }
}

void GzipWriter::splice(Source& deflated, Sink& plain) {
    flush();
    CallbackSink inflated([&](std::string_view bytes) {
        account_for(bytes);
        plain.write(bytes);
    });
    make_joinable(deflated, *output_, inflated);
}

void GzipWriter::finish() {
    flush();
    std::string trailer(kEmptyFinalBlock);
    append_little_endian(trailer, crc_);
    append_little_endian(trailer, size_);
    output_->write(trailer);
}

void GzipWriter::account_for(std::string_view bytes) {
    crc_ = update_crc32(crc_, bytes);
    size_ += static_cast<std::uint32_t>(bytes.size());
}

void GzipWriter::flush() {
    write_finished_chunks(0);
    if (!chunk_.empty()) {
        output_->write(deflate_joinable(chunk_));
        chunk_.clear();
    }
}

void GzipWriter::write_finished_chunks(std::size_t may_remain) {
    for (; compressing_.size() > may_remain; compressing_.pop_front()) {
        output_->write(compressing_.front().get());
    }
}

}  // namespace graft
