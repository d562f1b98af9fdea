// A HIP runtime for tests alone, which runs graft-smoke's kernels, from their own source, on the
// CPU.
//
// STAND_IN_GPUS is how many GPUs it has, and STAND_IN_ARCHITECTURE their kind. STAND_IN_FAULT is
// `KIND:PLACE:GPU`, where PLACE is a kernel, "copy", "fetch", "compile" or "peer-N" for a copy to
// GPU N. KIND is wrong, error, abort, hang or slow; a copy to a peer can also be "lost".
// With STAND_IN_LOG_SIZE=0 its compiler gives no log, as hiprtc 7 for an unknown architecture.
// STAND_IN_BUSY is how many times it says that three quarters of its memory are taken.
// With STAND_IN_DIRECT=0 no GPU can reach another's memory.

#include "runtime.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cpu_kernels.hpp"

namespace {

constexpr int kInvalidValue = 1;
constexpr int kNoDevice = 100;
constexpr int kInvalidDevice = 101;
constexpr int kIllegalAddress = 700;
constexpr int kPeerAccessAlreadyEnabled = 704;
constexpr std::size_t kMemory = std::size_t{16} << 20U;
constexpr int kHost = -1;
constexpr std::string_view kCode = "machine code";

int selected = 0;
double clock_milliseconds = 0;

std::string variable(const char* name, const char* fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : fallback;
}

std::string target() {
    return variable("STAND_IN_ARCHITECTURE", "gfx942") + ":sramecc+:xnack-";
}

int gpu_count() {
    return std::stoi(variable("STAND_IN_GPUS", "1"));
}

bool is_gpu(int device) {
    return device >= 0 && device < gpu_count();
}

bool can_reach(int device, int peer) {
    return device != peer && variable("STAND_IN_DIRECT", "1") == "1";
}

struct Block {
    int device = kHost;
    std::vector<char> bytes;
};
std::vector<Block> blocks_in_use;

void* allocate(int device, std::size_t size) {
    blocks_in_use.push_back({.device = device, .bytes = std::vector<char>(size, '?')});
    return blocks_in_use.back().bytes.data();
}

bool is_on(int device, const void* memory, std::size_t size) {
    const auto* start = static_cast<const char*>(memory);
    return std::ranges::any_of(blocks_in_use, [&](const Block& block) {
        return block.device == device && start >= block.bytes.data() &&
               start + size <= block.bytes.data() + block.bytes.size();
    });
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

bool stand_in::injects(const char* kind, const char* place) {
    return variable("STAND_IN_FAULT", "") ==
           std::string(kind) + ":" + place + ":" + std::to_string(selected);
}

/// The clock is made up, so that no test depends on this machine's speed.
int stand_in::conclude(const char* place, void* result, std::size_t size) {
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

bool stand_in::is_on_current_gpu(const void* memory, std::size_t size) {
    return is_on(selected, memory, size);
}

using stand_in::conclude;

extern "C" {

int hipInit(unsigned /*flags*/) {
    return 0;
}
int hipRuntimeGetVersion(int* version) {
    return give(version, 60'342'134);
}
int hipGetDeviceCount(int* count) {
    *count = gpu_count();
    return *count == 0 ? kNoDevice : 0;
}
int hipDeviceGet(int* device, int index) {
    return give(device, index);
}
int hipSetDevice(int device) {
    return is_gpu(device) ? give(&selected, device) : kInvalidDevice;
}
int hipDeviceGetName(char* name, int /*size*/, int /*device*/) {
    return write_text(name, "A \"stand-in\"");
}
int hipDeviceGetPCIBusId(char* address, int /*size*/, int device) {
    return write_text(address, "0000:0" + std::to_string(device) + ":00.0");
}
int hipDeviceTotalMem(std::size_t* bytes, int /*device*/) {
    return give(bytes, kMemory);
}
int hipGetDeviceProperties(char* properties, int /*device*/) {
    return write_text(std::next(properties, 396), target());
}
const char* hipGetErrorName(int /*error*/) {
    return "hipErrorIllegalAddress";
}

int hipDeviceSynchronize() {
    return 0;
}

int hipMemGetInfo(std::size_t* available, std::size_t* total) {
    static int busy_answers = std::stoi(variable("STAND_IN_BUSY", "0"));
    return give(available, busy_answers-- > 0 ? kMemory / 4 : kMemory) + give(total, kMemory);
}
int hipMalloc(void** memory, std::size_t bytes) {
    return give(memory, allocate(selected, bytes));
}
int hipHostMalloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
    return give(memory, allocate(kHost, bytes));
}
int hipMemcpyHtoD(void* to, void* from, std::size_t bytes) {
    return conclude("copy", std::memcpy(to, from, bytes), bytes);
}
int hipMemcpyDtoH(void* to, void* from, std::size_t bytes) {
    return conclude("fetch", std::memcpy(to, from, bytes), bytes);
}

int hipDeviceCanAccessPeer(int* can, int device, int peer) {
    return is_gpu(device) && is_gpu(peer) ? give(can, can_reach(device, peer) ? 1 : 0)
                                          : kInvalidDevice;
}
int hipDeviceEnablePeerAccess(int peer, unsigned flags) {
    static std::set<std::pair<int, int>> enabled;
    if (flags != 0) {
        return kInvalidValue;
    }
    if (!is_gpu(peer) || !can_reach(selected, peer)) {
        return kInvalidDevice;
    }
    return enabled.emplace(selected, peer).second ? 0 : kPeerAccessAlreadyEnabled;
}
int hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, std::size_t bytes) {
    if (!is_on(to_device, to, bytes) || !is_on(from_device, from, bytes)) {
        return kInvalidValue;
    }
    const std::string place = "peer-" + std::to_string(to_device);
    if (!stand_in::injects("lost", place.c_str())) {
        std::memcpy(to, from, bytes);
    }
    return conclude(place.c_str(), to, bytes);
}

int hipModuleLoadData(void** /*module*/, const char* code) {
    return code == kCode ? 0 : 1;
}
int hipModuleGetFunction(const stand_in::Kernel** function, void* /*module*/, const char* name) {
    *function = stand_in::find_kernel(name);
    return *function == nullptr ? 1 : 0;
}
int hipModuleLaunchKernel(const stand_in::Kernel* kernel, unsigned blocks, unsigned /*y*/,
                          unsigned /*z*/, unsigned threads, unsigned /*y*/, unsigned /*z*/,
                          unsigned /*shared*/, void* /*stream*/, void** first_argument,
                          void** /*extra*/) {
    const std::span arguments(first_argument, kernel->buffers + kernel->numbers);
    stand_in::run_kernel(*kernel, blocks, threads, arguments);
    return conclude(kernel->name, *static_cast<void**>(arguments[kernel->result]),
                    4 * kernel->words_per_block * blocks);
}

int hipEventCreateWithFlags(void** event, unsigned /*flags*/) {
    return give(event, allocate(kHost, sizeof(double)));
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
    return conclude("compile", &unused, 1) + (*options == "--gpu-architecture=" + target() ? 0 : 1);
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
