#include "kernels.hpp"

#include <map>
#include <mutex>
#include <vector>

#include "gpu_stand_in/cpu_kernels.hpp"
#include "tensile.hpp"

namespace gpu_model {
namespace {

/// It guards the names, and lets only one kernel run at a time.
std::mutex kernels_mutex;
std::map<Address, std::string> names;

void run_smoke_kernel(const Device& device, const Dispatch& dispatch,
                      const stand_in::Kernel& kernel) {
    std::vector<void*> buffers(kernel.buffers);
    std::vector<void*> arguments;
    Address next = dispatch.arguments;
    for (void*& buffer : buffers) {
        buffer = &device.at<char>(device.at<Address>(next));
        arguments.push_back(static_cast<void*>(&buffer));
        next += sizeof(Address);
    }
    for (std::size_t i = 0; i < kernel.numbers; ++i) {
        arguments.push_back(&device.at<unsigned>(next + i * sizeof(unsigned)));
    }
    const unsigned threads = dispatch.block_threads[0];
    stand_in::run_kernel(kernel, dispatch.grid_threads[0] / threads, threads, arguments);
}

}  // namespace

void name_kernel(Address kernel, const std::string& name) {
    const std::scoped_lock lock(kernels_mutex);
    names[kernel] = name;
}

void run_dispatch(const Device& device, const Dispatch& dispatch) {
    const std::scoped_lock lock(kernels_mutex);
    const std::string& name = names[dispatch.kernel];
    if (const stand_in::Kernel* kernel = stand_in::find_kernel(name)) {
        run_smoke_kernel(device, dispatch, *kernel);
    } else if (!run_tensile_kernel(device, name, dispatch.arguments)) {
        // The kernels with which ROCr copies code to the GPU have no symbols.
        say("skipped the kernel " + (name.empty() ? "of ROCr" : name));
    }
}

}  // namespace gpu_model
