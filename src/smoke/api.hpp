#pragma once

#include <cstddef>

// The calls that HIP and CUDA have in the same shape, declared here so that building graft needs
// neither. A test holds them against HIP's own headers. Every call returns zero for success.
namespace graft::smoke {

/// A handle, or an address on the GPU.
using Opaque = void*;

struct RuntimeCalls {
    int (*init)(unsigned flags);
    int (*version)(int* version);
    int (*count_devices)(int* count);
    int (*get_device)(int* device, int index);
    int (*device_name)(char* name, int size, int device);
    int (*device_memory)(std::size_t* bytes, int device);
    int (*device_address)(char* address, int size, int device);
    int (*free_memory)(std::size_t* free, std::size_t* total);
    int (*can_reach)(int* can, int device, int peer);
    int (*finish)();
    int (*allocate)(Opaque* memory, std::size_t bytes);
    int (*allocate_pinned)(void** memory, std::size_t bytes, unsigned flags);
    int (*copy_to_device)(Opaque to, void* from, std::size_t bytes);
    int (*copy_to_host)(void* to, Opaque from, std::size_t bytes);
    int (*load_module)(Opaque* module, const void* code);
    int (*get_function)(Opaque* function, Opaque module, const char* name);
    int (*launch)(Opaque function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  Opaque stream, void** arguments, void** extra);
    int (*create_event)(Opaque* event, unsigned flags);
    int (*record_event)(Opaque event, Opaque stream);
    int (*await_event)(Opaque event);
    int (*time_between)(float* milliseconds, Opaque start, Opaque end);

    /// `visit(call, HIP's name, CUDA's name)`
    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(init, "hipInit", "cuInit");
        visit(version, "hipRuntimeGetVersion", "cuDriverGetVersion");
        visit(count_devices, "hipGetDeviceCount", "cuDeviceGetCount");
        visit(get_device, "hipDeviceGet", "cuDeviceGet");
        visit(device_name, "hipDeviceGetName", "cuDeviceGetName");
        visit(device_memory, "hipDeviceTotalMem", "cuDeviceTotalMem_v2");
        visit(device_address, "hipDeviceGetPCIBusId", "cuDeviceGetPCIBusId");
        visit(free_memory, "hipMemGetInfo", "cuMemGetInfo_v2");
        visit(can_reach, "hipDeviceCanAccessPeer", "cuDeviceCanAccessPeer");
        visit(finish, "hipDeviceSynchronize", "cuCtxSynchronize");
        visit(allocate, "hipMalloc", "cuMemAlloc_v2");
        visit(allocate_pinned, "hipHostMalloc", "cuMemHostAlloc");
        visit(copy_to_device, "hipMemcpyHtoD", "cuMemcpyHtoD_v2");
        visit(copy_to_host, "hipMemcpyDtoH", "cuMemcpyDtoH_v2");
        visit(load_module, "hipModuleLoadData", "cuModuleLoadData");
        visit(get_function, "hipModuleGetFunction", "cuModuleGetFunction");
        visit(launch, "hipModuleLaunchKernel", "cuLaunchKernel");
        visit(create_event, "hipEventCreateWithFlags", "cuEventCreate");
        visit(record_event, "hipEventRecord", "cuEventRecord");
        visit(await_event, "hipEventSynchronize", "cuEventSynchronize");
        visit(time_between, "hipEventElapsedTime", "cuEventElapsedTime");
    }
};

struct CompilerCalls {
    int (*version)(int* major, int* minor);
    int (*create)(Opaque* program, const char* source, const char* name, int header_count,
                  const char** headers, const char** header_names);
    int (*compile)(Opaque program, int option_count, const char** options);
    int (*log_size)(Opaque program, std::size_t* size);
    int (*log)(Opaque program, char* text);
    int (*code_size)(Opaque program, std::size_t* size);
    int (*code)(Opaque program, char* bytes);

    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(version, "hiprtcVersion", "nvrtcVersion");
        visit(create, "hiprtcCreateProgram", "nvrtcCreateProgram");
        visit(compile, "hiprtcCompileProgram", "nvrtcCompileProgram");
        visit(log_size, "hiprtcGetProgramLogSize", "nvrtcGetProgramLogSize");
        visit(log, "hiprtcGetProgramLog", "nvrtcGetProgramLog");
        // Machine code, since a driver refuses PTX from a newer compiler.
        visit(code_size, "hiprtcGetCodeSize", "nvrtcGetCUBINSize");
        visit(code, "hiprtcGetCode", "nvrtcGetCUBIN");
    }
};

struct HipCalls {
    /// The unversioned properties call fills in HIP 5's layout in every version of HIP.
    static constexpr std::size_t kArchitectureOffset = 396;
    static constexpr std::size_t kLargestProperties = 4096;

    int (*set_device)(int device);
    int (*properties)(void* properties, int device);
    int (*open_path)(int peer, unsigned flags);
    int (*copy_to_peer)(Opaque to, int peer, Opaque from, int device, std::size_t bytes);
    const char* (*error_name)(int error);

    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(set_device, "hipSetDevice", "");
        visit(properties, "hipGetDeviceProperties", "");
        visit(open_path, "hipDeviceEnablePeerAccess", "");
        visit(copy_to_peer, "hipMemcpyPeer", "");
        visit(error_name, "hipGetErrorName", "");
    }
};

struct CudaCalls {
    static constexpr int kCapabilityMajor = 75;
    static constexpr int kCapabilityMinor = 76;

    int (*retain_context)(Opaque* context, int device);
    int (*set_context)(Opaque context);
    int (*attribute)(int* value, int attribute, int device);
    int (*open_path)(Opaque peer, unsigned flags);
    int (*copy_to_peer)(Opaque to, Opaque peer, Opaque from, Opaque context, std::size_t bytes);
    int (*error_name)(int error, const char** name);

    template <typename Visit>
    void for_each(const Visit& visit) {
        visit(retain_context, "", "cuDevicePrimaryCtxRetain");
        visit(set_context, "", "cuCtxSetCurrent");
        visit(attribute, "", "cuDeviceGetAttribute");
        visit(open_path, "", "cuCtxEnablePeerAccess");
        visit(copy_to_peer, "", "cuMemcpyPeer");
        visit(error_name, "", "cuGetErrorName");
    }
};

/// HIP and CUDA give these errors the same numbers.
inline constexpr int kNoDevice = 100;
inline constexpr int kPathIsOpen = 704;
/// Only CUDA has this limit, of eight peers.
inline constexpr int kTooManyPeers = 711;

}  // namespace graft::smoke
