#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "store/lazy/blob_pieces.hpp"

namespace graft {

/// A page of memory in which a layer server tells any other process how it fares. It is a mapped
/// file, so it needs no connection, and can be read even if the server hangs or has died.
class ServerStatus final : public FetchObserver {
public:
    /// Makes the file, for a server that is about to start.
    static void create(const fs::path& file);
    explicit ServerStatus(const fs::path& file);
    ~ServerStatus() override;

    // The server calls these.
    void note_process(std::string_view identity);
    void beat() { ++page_->heartbeat; }
    void note_fault(std::string_view reason);
    void note_prefetched() { page_->is_prefetched = true; }
    /// No container has the files any more, so the server's end is no fault.
    void note_unmounted() { page_->is_unmounted = true; }
    void fetched(std::uint64_t bytes) override { page_->fetched += bytes; }
    void wait_began() override;
    void wait_ended() override;

    /// The server's `HostProcess::identity`.
    [[nodiscard]] std::string process() const { return text_in(page_->process); }
    [[nodiscard]] std::uint64_t heartbeat() const { return page_->heartbeat; }
    [[nodiscard]] std::uint64_t fault_count() const { return page_->faults; }
    [[nodiscard]] std::string last_fault() const { return text_in(page_->last_fault); }
    [[nodiscard]] bool is_prefetched() const { return page_->is_prefetched; }
    [[nodiscard]] bool is_unmounted() const { return page_->is_unmounted; }
    [[nodiscard]] std::uint64_t fetched_bytes() const { return page_->fetched; }
    /// The time in which at least one read was held up by the network, up to this moment.
    [[nodiscard]] std::chrono::nanoseconds waited() const;

private:
    struct Page {
        std::atomic<std::uint64_t> heartbeat;
        std::atomic<std::uint64_t> faults;
        std::atomic<std::uint64_t> fetched;
        /// The nanoseconds waited so far. During a wait, the steady clock's reading at its start
        /// has been subtracted, which makes the number negative.
        std::atomic<std::int64_t> waited;
        std::atomic<bool> is_prefetched;
        std::atomic<bool> is_unmounted;
        std::array<char, 128> process;
        std::array<char, 2048> last_fault;
    };

    static std::string text_in(std::span<const char> field);

    Page* page_;
    std::mutex mutex_;
    std::size_t waiting_ = 0;
};

}  // namespace graft
