#include "support/threads/pipeline.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "support/error.hpp"
#include "support/threads/cancel.hpp"

namespace graft {

/// A ring buffer between one writer and one reader, and the thread that is one of the two.
class PipeThread final : public ZeroCopySource {
public:
    explicit PipeThread(std::function<void(PipeThread&)> body)
        : worker_([this, body = std::move(body)] {
              scope_.adopt_this_thread();
              try {
                  body(*this);
              } catch (...) {
                  fail(std::current_exception());
              }
          }) {}

    ~PipeThread() override {
        scope_.cancel();
        fail(std::make_exception_ptr(Interrupted()));
    }

    /// Lets `fill` put bytes straight into the ring, and returns how many it gave.
    template <typename Fill>
    std::size_t produce(const Fill& fill) {
        std::unique_lock lock(mutex_);
        wait(lock, [&] { return kCapacity - (written_ - consumed_) >= kBufferSize; });
        const std::size_t start = written_ % kCapacity;
        lock.unlock();
        const std::size_t count =
            fill(std::span(ring_).subspan(start, std::min(kBufferSize, kCapacity - start)));
        lock.lock();
        written_ += count;
        if (worth_reading()) {
            changed_.notify_all();
        }
        return count;
    }

    std::string_view lend(std::span<char> spare) override {
        std::unique_lock lock(mutex_);
        consumed_ += std::exchange(lent_, 0);
        changed_.notify_all();
        wait(lock, [&] { return worth_reading(); });
        const std::size_t start = consumed_ % kCapacity;
        lent_ = std::min({spare.size(), written_ - consumed_, kCapacity - start});
        return {&ring_[start], lent_};
    }

    void close() {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        changed_.notify_all();
    }

    void join() {
        worker_.join();
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    static constexpr std::size_t kCapacity = 8 * kBufferSize;

    /// Waking the reader for every tar header would cost more than the work itself.
    [[nodiscard]] bool worth_reading() const {
        return closed_ || written_ - consumed_ >= kBufferSize;
    }

    template <typename Condition>
    void wait(std::unique_lock<std::mutex>& lock, const Condition& ready) {
        changed_.wait(lock, [&] { return failure_ || ready(); });
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

    void fail(const std::exception_ptr& failure) {
        const std::scoped_lock lock(mutex_);
        if (!failure_) {
            failure_ = failure;
        }
        changed_.notify_all();
    }

    std::vector<char> ring_ = std::vector<char>(kCapacity);
    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t written_ = 0;
    std::size_t consumed_ = 0;
    std::size_t lent_ = 0;
    bool closed_ = false;
    std::exception_ptr failure_;
    CancelScope scope_;
    std::jthread worker_;  // last, so that it is joined before the rest is destroyed
};

ReadAhead::ReadAhead(Source& source)
    : thread_(std::make_unique<PipeThread>([&source](PipeThread& pipe) {
          while (pipe.produce([&](std::span<char> room) { return source.read(room); }) > 0) {
              throw_if_cancelled();
          }
          pipe.close();
      })) {}

ReadAhead::~ReadAhead() = default;

std::string_view ReadAhead::lend(std::span<char> spare) {
    return thread_->lend(spare);
}

BackgroundSink::BackgroundSink(std::function<void(Source&)> consumer)
    : thread_(std::make_unique<PipeThread>([consumer = std::move(consumer)](PipeThread& pipe) {
          consumer(pipe);
          drain(pipe);  // a consumer that stops early must not block the writer
      })) {}

BackgroundSink::~BackgroundSink() = default;

void BackgroundSink::write(std::string_view bytes) {
    while (!bytes.empty()) {
        bytes.remove_prefix(thread_->produce(
            [&](std::span<char> room) { return bytes.copy(room.data(), room.size()); }));
    }
}

void BackgroundSink::finish() {
    thread_->close();
    thread_->join();
}

}  // namespace graft
