// ROCr loads the library that HSA_MODEL_LIB names, and drives it through this table of functions.

#include <thread>

#include "queues.hpp"

namespace gpu_model {
namespace {

/// The driver's numbers for the kinds of queue.
enum QueueType : std::uint8_t { Sdma = 1, Aql = 2 };

Device* create_device() {
    return new Device;
}

std::jthread* start_queue(Device* device, const QueueInfo* queue) {
    if (queue->type != Sdma && queue->type != Aql) {
        unknown("kind of queue", queue->type);
    }
    return new std::jthread(queue->type == Aql ? serve_compute_queue : serve_copy_queue,
                            std::cref(*device), *queue);
}

/// The layout is that of `hsakmt_model_functions`, in version 0.4 of ROCr's interface.
struct Functions {
    std::uint32_t major = 0;
    std::uint32_t minor = 4;
    Device* (*create)() = create_device;
    void (*destroy)(Device*) = [](Device* device) { delete device; };
    void (*set_aperture)(Device*, char*, std::uint64_t) =
        [](Device* device, char* base, std::uint64_t /*size*/) { device->aperture = base; };
    void (*note_allocation)(Device*, void*, std::uint64_t, std::uint32_t) = [](auto...) {};
    void (*note_release)(Device*, void*, std::uint64_t) = [](auto...) {};
    void (*set_notify_callback)(Device*, void*, void*) = [](auto...) {};
    void (*set_wait_callback)(Device*, void*, void*) = [](auto...) {};
    std::jthread* (*add_queue)(Device*, const QueueInfo*) = start_queue;
    void (*set_event_callback)(Device*, decltype(Device::set_event), void*) =
        [](Device* device, decltype(Device::set_event) callback, void* context) {
            device->set_event = callback;
            device->event_context = context;
        };
    void (*remove_queue)(Device*, std::jthread*) = [](Device* /*device*/, std::jthread* thread) {
        delete thread;
    };
};

}  // namespace
}  // namespace gpu_model

extern "C" const void* get_hsakmt_model_functions() {
    static const gpu_model::Functions functions;
    return &functions;
}
