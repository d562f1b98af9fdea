#include <algorithm>
#include <array>

#include "kernels.hpp"
#include "queues.hpp"

namespace gpu_model {
namespace {

enum PacketType : std::uint8_t { Vendor = 0, Invalid = 1, KernelDispatch = 2, BarrierAnd = 3 };
enum VendorFormat : std::uint8_t { Pm4Buffer = 1, BarrierValue = 2 };

/// What all packets have in common.
struct Packet {
    std::atomic<std::uint16_t> header;
    std::uint8_t vendor_format;
    std::array<std::uint8_t, 53> body;
    Address completion;

    [[nodiscard]] unsigned type() const { return header & 0xffU; }
};
static_assert(sizeof(Packet) == 64 && sizeof(Dispatch) == 64);

struct Barrier {
    std::uint64_t header;
    std::array<Address, 5> signals;
};

struct ValueBarrier {
    std::uint64_t header;
    Address signal;
    std::int64_t value;
    std::int64_t mask;
    std::uint32_t condition;

    [[nodiscard]] bool is_met(const Device& device) const {
        if (signal == 0) {
            return true;
        }
        const std::int64_t found = device.at<Signal>(signal).value & mask;
        return std::array{found == value, found != value, found < value, found >= value}.at(
            condition);
    }
};

void obey(const std::stop_token& stop, const Device& device, Address address) {
    const auto& packet = device.at<Packet>(address);
    if (packet.type() == KernelDispatch) {
        run_dispatch(device, device.at<Dispatch>(address));
    } else if (packet.type() == BarrierAnd) {
        await(stop, [&] {
            return std::ranges::all_of(device.at<Barrier>(address).signals, [&](Address signal) {
                return signal == 0 || device.at<Signal>(signal).value == 0;
            });
        });
    } else if (packet.type() != Vendor) {
        unknown("AQL packet", packet.type());
    } else if (packet.vendor_format == BarrierValue) {
        await(stop, [&] { return device.at<ValueBarrier>(address).is_met(device); });
    } else if (packet.vendor_format != Pm4Buffer) {  // ROCr sends those to flush caches
        unknown("vendor packet", packet.vendor_format);
    }
}

void complete(const Device& device, Signal& signal, std::uint64_t start_time) {
    // The runtime may reuse the signal as soon as its value has changed.
    const unsigned event = signal.event;
    signal.start_time = start_time;
    signal.end_time = now();
    --signal.value;
    device.raise(event);
}

}  // namespace

void serve_compute_queue(const std::stop_token& stop, const Device& device,
                         const QueueInfo& queue) {
    auto& read = device.at<std::atomic<std::uint64_t>>(queue.read_position);
    const auto& written = device.at<std::atomic<std::uint64_t>>(queue.write_position);
    const auto next = [&] { return queue.ring + read * sizeof(Packet) % queue.ring_bytes; };
    // The runtime claims a packet's place first, and writes its header last.
    while (await(stop,
                 [&] { return read < written && device.at<Packet>(next()).type() != Invalid; })) {
        const std::uint64_t start_time = now();
        obey(stop, device, next());
        auto& packet = device.at<Packet>(next());
        const Address completion = packet.completion;
        packet.header = Invalid;
        ++read;
        if (completion != 0) {
            complete(device, device.at<Signal>(completion), start_time);
        }
    }
}

}  // namespace gpu_model
