#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>

// A pretended GPU for the model mode of ROCr 7.2, in which the real HIP runtime runs with no
// driver. It obeys the packets in the runtime's queues, but executes no GPU code: see kernels.hpp.
namespace gpu_model {

/// An address as the GPU sees it.
using Address = std::uint64_t;

/// The layout is that of ROCr's `amd_signal_t`. A signal's handle is its address.
struct Signal {
    std::int64_t kind;
    std::atomic<std::int64_t> value;
    Address mailbox;
    std::uint32_t event;
    std::uint32_t reserved;
    std::uint64_t start_time;
    std::uint64_t end_time;
};

/// The layout is that of ROCr's `hsakmt_model_queue_info`.
struct QueueInfo {
    Address ring;
    Address write_position;
    Address read_position;
    std::uint64_t* doorbell;
    std::uint32_t ring_bytes;
    std::uint32_t type;
};

struct Device {
    /// ROCr maps the GPU's address zero here.
    char* aperture = nullptr;
    void (*set_event)(void* context, unsigned event) = nullptr;
    void* event_context = nullptr;

    template <typename Value>
    [[nodiscard]] Value& at(Address address) const {
        return *reinterpret_cast<Value*>(aperture + address);
    }
    void raise(unsigned event) const { set_event(event_context, event); }
};

/// The GPU's clock, in nanoseconds.
std::uint64_t now();

/// Sleeps a little, so that polling leaves the processors to the runtime.
void pause_briefly();

/// Returns false if the queue was destroyed first.
template <typename Condition>
bool await(const std::stop_token& stop, const Condition& holds) {
    while (!stop.stop_requested() && !holds()) {
        pause_briefly();
    }
    return !stop.stop_requested();
}

/// Writes a line to stderr, where the tests look for it.
void say(const std::string& text);

/// Aborts, since going on past what the model does not know could fake a result.
[[noreturn]] void unknown(const std::string& what, std::uint64_t number);

}  // namespace gpu_model
