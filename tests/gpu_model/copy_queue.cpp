#include <cstring>

#include "queues.hpp"

namespace gpu_model {
namespace {

enum Operation : std::uint8_t {
    Nothing = 0,
    Copy = 1,
    Fence = 5,
    Trap = 6,
    Poll = 8,
    Atomic = 10,
    Timestamp = 13,
    FlushCaches = 17
};

/// A packet is a few words of 32 bits, and never wraps around the ring.
struct Command {
    const std::uint32_t* words;

    [[nodiscard]] std::uint64_t pair_at(std::size_t index) const {
        return words[index] | (std::uint64_t{words[index + 1]} << 32U);
    }
};

void poll(const std::stop_token& stop, const Device& device, Command command) {
    constexpr unsigned kEquals = 3;
    const std::uint32_t header = command.words[0];
    if (header >> 31U == 0) {
        return;  // it polls a register, to flush a cache
    }
    if (const unsigned comparison = (header >> 28U) & 7U; comparison != kEquals) {
        unknown("SDMA comparison", comparison);
    }
    const auto& word = device.at<std::atomic<std::uint32_t>>(command.pair_at(1));
    await(stop, [&] { return (word & command.words[4]) == command.words[3]; });
}

/// Returns the packet's length in words.
std::size_t obey(const std::stop_token& stop, const Device& device, Command command) {
    constexpr unsigned kAdd64 = 47;
    const std::uint32_t header = command.words[0];
    switch (header & 0xffU) {
        case Nothing:
            return 1 + ((header >> 16U) & 0x3fffU);
        case Copy:
            if (const unsigned shape = (header >> 8U) & 0xffU; shape != 0) {
                unknown("SDMA copy", shape);
            }
            std::memmove(&device.at<char>(command.pair_at(5)), &device.at<char>(command.pair_at(3)),
                         std::size_t{command.words[1] & 0x3fff'ffffU} + 1);
            return 7;
        case Fence:
            device.at<std::atomic<std::uint32_t>>(command.pair_at(1)) = command.words[3];
            return 4;
        case Trap:
            device.raise(command.words[1]);
            return 2;
        case Poll:
            poll(stop, device, command);
            return 6;
        case Atomic:
            if (header >> 25U != kAdd64) {
                unknown("SDMA atomic", header >> 25U);
            }
            device.at<std::atomic<std::uint64_t>>(command.pair_at(1)) += command.pair_at(3);
            return 8;
        case Timestamp:
            device.at<std::uint64_t>(command.pair_at(1)) = now();
            return 3;
        case FlushCaches:
            return 5;
        default:
            unknown("SDMA packet", header);
    }
}

}  // namespace

void serve_copy_queue(const std::stop_token& stop, const Device& device, const QueueInfo& queue) {
    auto& read = device.at<std::atomic<std::uint64_t>>(queue.read_position);
    const auto& written = device.at<std::atomic<std::uint64_t>>(queue.write_position);
    while (await(stop, [&] { return read < written; })) {
        const Command command{&device.at<std::uint32_t>(queue.ring + read % queue.ring_bytes)};
        read += sizeof(std::uint32_t) * obey(stop, device, command);
    }
}

}  // namespace gpu_model
