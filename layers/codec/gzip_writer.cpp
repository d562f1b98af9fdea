#include "layers/codec/gzip_writer.hpp"

#include "layers/codec/joinable_deflate.hpp"

namespace graft {
namespace {

using namespace std::string_view_literals;

/// Changing the chunk size changes every new layer's digest.
constexpr std::size_t kChunkSize = 512 * kKiB;
/// The header has no name, no time, and "unknown" for the system.
constexpr auto kHeader = "\x1f\x8b\x08\0\0\0\0\0\0\xff"sv;
constexpr auto kEmptyFinalBlock = "\x03\0"sv;

}  // namespace

GzipWriter::GzipWriter(Sink& output, std::size_t threads, CheckpointLog* log)
    : output_(&output), threads_(threads), log_(log) {
    emit(kHeader);
    if (log_ != nullptr) {
        log_->set_codec(Codec::Gzip);
    }
}

void GzipWriter::write(std::string_view bytes) {
    while (!bytes.empty()) {
        if (chunk_.empty() && is_checkpoint_due()) {
            log_->mark(taken_);  // a chunk refers to nothing before it, so it needs no window
            chunk_starts_span_ = true;
        }
        const std::string_view part = take_front(bytes, kChunkSize - chunk_.size());
        account_for(part);
        chunk_ += part;
        if (chunk_.size() == kChunkSize) {
            compress_chunk(std::launch::async);
            write_finished_chunks(threads_);
        }
    }
}

void GzipWriter::splice(Source& deflated, Sink& plain) {
    flush();
    CallbackSink joinable([&](std::string_view bytes) { emit(bytes); });
    CallbackSink inflated([&](std::string_view bytes) {
        account_for(bytes);
        plain.write(bytes);
    });
    make_joinable(deflated, joinable, inflated, [&, start = emitted_](BlockReader& blocks) {
        if (is_checkpoint_due()) {
            log_->mark(taken_, blocks.window());
            log_->locate(start * 8 + blocks.position());
        }
    });
}

void GzipWriter::finish() {
    flush();
    emit(std::string(kEmptyFinalBlock) + trailer_.bytes());
}

void GzipWriter::account_for(std::string_view bytes) {
    trailer_.account_for(bytes);
    taken_ += bytes.size();
}

void GzipWriter::emit(std::string_view bytes) {
    output_->write(bytes);
    emitted_ += bytes.size();
}

void GzipWriter::compress_chunk(std::launch when) {
    auto deflate = [chunk = std::exchange(chunk_, {})] { return deflate_joinable(chunk); };
    compressing_.push_back({.deflated = std::async(when, std::move(deflate)),
                            .starts_span = std::exchange(chunk_starts_span_, false)});
}

void GzipWriter::flush() {
    if (!chunk_.empty()) {
        compress_chunk(std::launch::deferred);
    }
    write_finished_chunks(0);
}

void GzipWriter::write_finished_chunks(std::size_t may_remain) {
    for (; compressing_.size() > may_remain; compressing_.pop_front()) {
        if (compressing_.front().starts_span) {
            log_->locate(emitted_ * 8);
        }
        emit(compressing_.front().deflated.get());
    }
}

}  // namespace graft
