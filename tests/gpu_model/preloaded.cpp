// The model is also put in LD_PRELOAD, so that HIP calls these in the place of ROCr's own.

#include <dlfcn.h>

#include "kernels.hpp"

namespace {

struct Interval {
    std::uint64_t start;
    std::uint64_t end;
};

/// ROCr keeps the times of a copy behind the signal, in its `SharedSignal`.
struct CopySignal {
    alignas(64) gpu_model::Signal signal;
    alignas(64) std::uint64_t start_time;
    alignas(32) std::uint64_t end_time;
};

enum SymbolAttribute : std::uint8_t { NameLength = 1, Name = 2, KernelObject = 22 };

}  // namespace

extern "C" {

// ROCr scales times by the driver's clock, which stands still in model mode.
int hsa_amd_profiling_get_dispatch_time(std::uint64_t /*agent*/, const gpu_model::Signal* signal,
                                        Interval* time) {
    *time = {.start = signal->start_time, .end = signal->end_time};
    return 0;
}
int hsa_amd_profiling_get_async_copy_time(const CopySignal* signal, Interval* time) {
    *time = {.start = signal->start_time, .end = signal->end_time};
    return 0;
}

/// A dispatch gives only a kernel's address. Its name is learnt when HIP asks for that address.
int hsa_executable_symbol_get_info(std::uint64_t symbol, int attribute, void* value) {
    static const auto ask = reinterpret_cast<decltype(&hsa_executable_symbol_get_info)>(
        dlsym(dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD),
              "hsa_executable_symbol_get_info"));
    const int status = ask(symbol, attribute, value);
    std::uint32_t length = 0;
    if (status == 0 && attribute == KernelObject && ask(symbol, NameLength, &length) == 0) {
        std::string name(length, '\0');
        ask(symbol, Name, name.data());
        gpu_model::name_kernel(*static_cast<gpu_model::Address*>(value),
                               name.substr(0, name.rfind(".kd")));
    }
    return status;
}
}
