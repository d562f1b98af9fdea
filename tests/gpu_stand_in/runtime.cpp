// A HIP runtime for tests alone, which runs graft-smoke's kernels, from their own source, on the
// CPU.
//
// STAND_IN_GPUS is how many GPUs it has. STAND_IN_FAULT is `KIND:PLACE:GPU`, where PLACE is a
// kernel, "copy", "fetch" or "compile", and KIND is wrong, error, abort, hang or slow.
// With STAND_IN_LOG_SIZE=0 its compiler gives no log, as hiprtc 7 for an unknown architecture.

#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

struct Index {
    unsigned x = 0;
};
Index threadIdx;
Index blockIdx;
Index blockDim;

/// Each thread of a block is a coroutine, and a barrier hands over to the next.
struct Thread {
    ucontext_t context{};
    std::array<char, 16'384> stack{};
    bool is_done = false;
};
ucontext_t scheduler;
Thread* current = nullptr;
const std::function<void()>* running_kernel = nullptr;

void __syncthreads() {
    swapcontext(&current->context, &scheduler);
}

}  // namespace

#define __global__
#define __shared__ static
#include <kernels.cu>

namespace {

constexpr int kNoDevice = 100;
constexpr int kIllegalAddress = 700;
constexpr std::string_view kCode = "machine code";

int selected = 0;
double clock_milliseconds = 0;

std::string variable(const char* name, const char* fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : fallback;
}

bool injects(const std::string& kind, const std::string& place) {
    return variable("STAND_IN_FAULT", "") == kind + ":" + place + ":" + std::to_string(selected);
}

/// The clock is made up, so that no test depends on this machine's speed.
int conclude(const std::string& place, void* result, std::size_t size) {
    clock_milliseconds += injects("slow", place) ? 0.1 : 0.01;
    static bool has_erred = false;
    if (injects("wrong", place) && !std::exchange(has_erred, true)) {  // once, and in the last byte
        std::span(static_cast<char*>(result), size).back() ^= 1;
    }
    if (injects("abort", place)) {
        std::abort();
    }
    while (injects("hang", place)) {
        pause();
    }
    return injects("error", place) ? kIllegalAddress : 0;
}

void run_block(const std::function<void()>& kernel) {
    static std::deque<Thread> threads;
    threads.resize(blockDim.x);
    running_kernel = &kernel;
    for (Thread& thread : threads) {
        getcontext(&thread.context);
        thread.context.uc_stack = {.ss_sp = thread.stack.data(), .ss_size = thread.stack.size()};
        thread.context.uc_link = &scheduler;
        thread.is_done = false;
        makecontext(
            &thread.context,
            [] {
                (*running_kernel)();
                current->is_done = true;
            },
            0);
    }
    while (!threads.front().is_done) {
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) {
            current = &threads[threadIdx.x];
            swapcontext(&scheduler, &current->context);
        }
    }
}

struct Kernel {
    std::string name;
    /// Which argument its result goes to.
    std::size_t result = 0;
    std::size_t words_per_block = 1;
    bool has_barriers = false;
    std::function<void(std::span<void*>)> call;
};

template <typename... Arguments>
std::function<void(std::span<void*>)> caller(void (*kernel)(Arguments...)) {
    return [kernel](std::span<void*> arguments) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            kernel(*static_cast<Arguments*>(arguments[I])...);
        }(std::index_sequence_for<Arguments...>());
    };
}

int write_text(char* to, const std::string& text) {
    std::memcpy(to, text.c_str(), text.size() + 1);
    return 0;
}

template <typename Value>
int give(Value* to, Value value) {
    *to = value;
    return 0;
}

}  // namespace

extern "C" {

int hipInit(unsigned /*flags*/) {
    return 0;
}
int hipRuntimeGetVersion(int* version) {
    return give(version, 60'342'134);
}
int hipGetDeviceCount(int* count) {
    *count = std::stoi(variable("STAND_IN_GPUS", "1"));
    return *count == 0 ? kNoDevice : 0;
}
int hipDeviceGet(int* device, int index) {
    return give(device, index);
}
int hipSetDevice(int device) {
    return give(&selected, device);
}
int hipDeviceGetName(char* name, int /*size*/, int /*device*/) {
    return write_text(name, "A \"stand-in\"");
}
int hipDeviceGetPCIBusId(char* address, int /*size*/, int device) {
    return write_text(address, "0000:0" + std::to_string(device) + ":00.0");
}
int hipDeviceTotalMem(std::size_t* bytes, int /*device*/) {
    return give(bytes, std::size_t{16} << 20U);
}
int hipGetDeviceProperties(char* properties, int /*device*/) {
    return write_text(std::next(properties, 396), "gfx942:sramecc+:xnack-");
}
const char* hipGetErrorName(int /*error*/) {
    return "hipErrorIllegalAddress";
}

int hipMalloc(void** memory, std::size_t bytes) {
    static std::deque<std::vector<char>> blocks;
    return give<void*>(memory, blocks.emplace_back(bytes, '?').data());
}
int hipHostMalloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
    return hipMalloc(memory, bytes);
}
int hipMemcpyHtoD(void* to, void* from, std::size_t bytes) {
    return conclude("copy", std::memcpy(to, from, bytes), bytes);
}
int hipMemcpyDtoH(void* to, void* from, std::size_t bytes) {
    return conclude("fetch", std::memcpy(to, from, bytes), bytes);
}

int hipModuleLoadData(void** /*module*/, const char* code) {
    return code == kCode ? 0 : 1;
}
int hipModuleGetFunction(void** function, void* /*module*/, const char* name) {
    static std::array<Kernel, 4> kernels{
        {{.name = "triad", .words_per_block = 1024, .call = caller(triad)},
         {.name = "reduce", .result = 1, .has_barriers = true, .call = caller(reduce)},
         {.name = "matmul",
          .result = 2,
          .words_per_block = 4096,
          .has_barriers = true,
          .call = caller(matmul)},
         {.name = "tick", .call = caller(tick)}}};
    for (Kernel& kernel : kernels) {
        if (kernel.name == name) {
            return give<void*>(function, &kernel);
        }
    }
    return 1;
}
int hipModuleLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                          unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                          void* /*stream*/, void** first_argument, void** /*extra*/) {
    const std::span arguments(first_argument, 4);
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        if (kernel->has_barriers) {
            run_block([&] { kernel->call(arguments); });
            continue;
        }
        for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
            kernel->call(arguments);
        }
    }
    return conclude(kernel->name, *static_cast<void**>(arguments[kernel->result]),
                    4 * kernel->words_per_block * blocks);
}

int hipEventCreateWithFlags(void** event, unsigned /*flags*/) {
    return hipMalloc(event, sizeof(double));
}
int hipEventRecord(double* event, void* /*stream*/) {
    return give(event, clock_milliseconds);
}
int hipEventSynchronize(void* /*event*/) {
    return 0;
}
int hipEventElapsedTime(float* milliseconds, const double* start, const double* end) {
    return give(milliseconds, static_cast<float>(*end - *start));
}

int hiprtcVersion(int* major, int* minor) {
    return give(major, 9) + give(minor, 0);
}
/// It can run only the source that it was built with.
int hiprtcCreateProgram(void** /*program*/, const char* source, const char* /*name*/, int /*count*/,
                        const char** /*headers*/, const char** /*names*/) {
    return std::strcmp(source,
#include <kernels.inc>
    );
}
int hiprtcCompileProgram(void* /*program*/, int /*count*/, const char** options) {
    char unused = 0;
    return conclude("compile", &unused, 1) +
           std::abs(std::strcmp(*options, "--gpu-architecture=gfx942:sramecc+:xnack-"));
}
int hiprtcGetProgramLogSize(void* /*program*/, std::size_t* size) {
    return give<std::size_t>(size, std::stoul(variable("STAND_IN_LOG_SIZE", "64")));
}
int hiprtcGetProgramLog(void* /*program*/, char* text) {
    return write_text(text, "kernels.cu:1: no device library\n");
}
int hiprtcGetCodeSize(void* /*program*/, std::size_t* size) {
    return give(size, kCode.size() + 1);
}
int hiprtcGetCode(void* /*program*/, char* bytes) {
    return write_text(bytes, std::string(kCode));
}
}
