#include "layers/codec/checkpoints.hpp"

#include "layers/codec/zstd.hpp"

namespace graft {

CheckpointLog::CheckpointLog(Sink& windows)
    : windows_(&windows), checkpoints_{{.hash_state = Sha256().state()}} {}

void CheckpointLog::mark(std::uint64_t tar_offset, std::string_view window) {
    const std::string packed =
        window.empty() ? "" : compress_zstd([&](Sink& sink) { sink.write(window); });
    windows_->write(packed);
    next_due_ = tar_offset + kSpanSize;
    const std::scoped_lock lock(mutex_);
    checkpoints_.push_back({.tar_offset = tar_offset, .window_offset = windows_size_});
    windows_size_ += packed.size();
}

void CheckpointLog::locate(std::uint64_t blob_bit) {
    const std::scoped_lock lock(mutex_);
    checkpoints_.at(located_++).blob_bit = blob_bit;
}

void CheckpointLog::hash(std::string_view bytes) {
    const std::uint64_t end = hashed_bytes_ + bytes.size();
    for (const std::scoped_lock lock(mutex_); hashed_checkpoints_ < checkpoints_.size() &&
                                              checkpoints_[hashed_checkpoints_].tar_offset < end;
         ++hashed_checkpoints_) {
        Checkpoint& checkpoint = checkpoints_[hashed_checkpoints_];
        hash_.write(take_front(bytes, checkpoint.tar_offset - hashed_bytes_));
        hashed_bytes_ = checkpoint.tar_offset;
        checkpoint.hash_state = hash_.state();
    }
    hash_.write(bytes);
    hashed_bytes_ = end;
}

std::vector<Checkpoint> CheckpointLog::finish(std::uint64_t blob_size) {
    checkpoints_.resize(hashed_checkpoints_);  // a mark at the tar's very end starts no span
    checkpoints_.push_back(
        {.blob_bit = blob_size * 8, .tar_offset = hashed_bytes_, .window_offset = windows_size_});
    return std::move(checkpoints_);
}

}  // namespace graft
