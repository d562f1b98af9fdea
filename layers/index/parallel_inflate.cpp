#include "layers/index/parallel_inflate.hpp"

#include "layers/codec/block_reader.hpp"
#include "layers/codec/gzip_member.hpp"
#include "layers/codec/gzip_spans.hpp"
#include "layers/codec/input_buffer.hpp"
#include "layers/codec/limits.hpp"
#include "layers/codec/window.hpp"
#include "support/error.hpp"
#include "support/threads/tasks.hpp"
#include "support/threads/work_queue.hpp"

namespace graft {
namespace {

class ParallelInflater final : public ZeroCopySource {
public:
    ParallelInflater(Source& blob, const SeekIndex& index, Source& windows, std::size_t threads,
                     CheckpointLog& log)
        : blob_(&blob),
          index_(&index),
          windows_(&windows),
          log_(&log),
          most_pending_(2 * threads),
          workers_(threads) {
        log.set_codec(Codec::Gzip);
    }

    std::string_view lend(std::span<char> spare) override {
        while (unread_.empty() && taken_ < index_->span_count()) {
            while (started_ < index_->span_count() && pending_.size() < most_pending_) {
                start(started_++);
            }
            take(taken_++);
        }
        return take_front(unread_, spare.size());
    }

private:
    struct Job {
        std::string bytes;
        std::string window;
        InflatedSpan inflated;
    };

    static void append_from(Source& source, std::size_t size, std::string& bytes) {
        const std::size_t kept = bytes.size();
        bytes.resize(size);
        if (kept < size && read_fully(source, std::span(bytes).subspan(kept)) < size - kept) {
            throw_cut_short();
        }
    }

    void start(std::size_t span) {
        const std::uint64_t begin = index_->checkpoints[span].blob_bit;
        const std::uint64_t end = index_->checkpoints[span + 1].blob_bit;
        Job job{.bytes = std::string(begin % 8 == 0 ? 0 : 1, shared_byte_)};
        append_from(*blob_, index_->in_blob(span).size, job.bytes);
        append_from(*windows_, index_->in_windows(span).size, job.window);
        shared_byte_ = job.bytes.back();
        const auto task = std::make_shared<std::packaged_task<Job()>>(
            [job = std::move(job), begin, end, size = index_->in_tar(span).size]() mutable {
                job.window = unpack_window(std::move(job.window));
                job.inflated = inflate_span(
                    {.bytes = job.bytes, .begin_bit = begin, .end_bit = end, .window = job.window},
                    size);
                return std::move(job);
            });
        pending_.push_back(task->get_future());
        workers_.add([task] { (*task)(); });
    }

    void take(std::size_t span) {
        wait_cancellably(pending_.front());
        Job job = pending_.front().get();
        pending_.pop_front();
        const Checkpoint& begin = index_->checkpoints[span];
        const bool is_last = span + 1 == index_->span_count();
        const bool has_true_window =
            span == 0 ? job.window.empty()
                      : job.window == sparse_window(current_, job.bytes, begin.blob_bit % 8);
        if (!has_true_window || job.inflated.ended_members != (is_last ? 1U : 0U)) {
            throw Error::damaged("its checkpoints do not serve to inflate it in parallel");
        }
        if (span > 0) {
            log_->mark(begin.tar_offset, job.window);
            log_->locate(begin.blob_bit);
        }
        require_sane_expansion(index_->in_blob(span).end(), index_->in_tar(span).end());
        current_ = std::move(job.inflated.content);
        unread_ = current_;
        trailer_.account_for(current_);
        if (is_last) {
            StringSource last_bytes(job.bytes.substr(job.bytes.size() - GzipTrailer::kSize));
            trailer_.require_in(last_bytes);
            drain(*blob_);  // its digest is checked at its end
        }
    }

    Source* blob_;
    const SeekIndex* index_;
    Source* windows_;
    CheckpointLog* log_;
    std::size_t most_pending_;
    std::size_t started_ = 0;
    std::size_t taken_ = 0;
    char shared_byte_ = 0;
    std::deque<std::future<Job>> pending_;
    std::string current_;
    std::string_view unread_;
    GzipTrailer trailer_;
    WorkQueue workers_;
};

}  // namespace

SourcePtr inflate_in_parallel(Source& blob, const SeekIndex& index, Source& windows,
                              std::size_t threads, CheckpointLog& log) {
    if (index.codec != Codec::Gzip) {
        throw Error::damaged("its checkpoints are not those of gzip");
    }
    return std::make_unique<ParallelInflater>(blob, index, windows, threads, log);
}

}  // namespace graft
