#include "smoke/gpu.hpp"

#include <unistd.h>

#include <cstdlib>

#include "smoke/bind.hpp"

namespace graft::smoke {
namespace {

constexpr const char* kKernels =
#include "kernels.inc"
    ;

std::string dotted(int major, int minor) {
    return std::to_string(major) + "." + std::to_string(minor);
}

Opaque offset_by(Opaque address, std::size_t bytes) {
    return std::next(static_cast<char*>(address), static_cast<std::ptrdiff_t>(bytes));
}

/// hiprtc gives no log for an architecture that it does not know, nor when it cannot write its
/// files.
std::string likely_cause(const std::string& architecture) {
    const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    const std::string directory = chosen != nullptr ? chosen : "/tmp";
    return access(directory.c_str(), W_OK) < 0
               ? "TMPDIR, " + directory + ", is not writable"
               : "the compiler gave no reason; it may not know " + architecture;
}

}  // namespace

Compiler::Compiler(const Libraries& libraries, Findings& findings) : findings_(&findings) {
    if (!libraries.back_end.empty()) {
        open_library(libraries.back_end);
    }
    bind(calls_, libraries.compiler, libraries.api == "hip", findings);
    if (libraries.api != "hip") {  // hiprtc gives the same number in every release
        int major = 0;
        int minor = 0;
        calls_.version(&major, &minor);
        findings.compiler_version.set(dotted(major, minor));
    }
}

std::string Compiler::compile_for(const std::string& architecture) const {
    findings_->activity.set("compiling");
    // If the compiler crashes, that is its own failure and not the GPU's.
    findings_->judge(Verdict::CompileFailure,
                     "the compiler crashed or hung; it may not know " + architecture);
    const std::string target = "--gpu-architecture=" + architecture;
    std::array options{target.c_str()};
    Opaque program = nullptr;
    std::size_t size = 0;
    const bool created = calls_.create(&program, kKernels, "kernels.cu", 0, nullptr, nullptr) == 0;
    const bool compiled = created && calls_.compile(program, options.size(), options.data()) == 0;
    std::string code(compiled && calls_.code_size(program, &size) == 0 ? size : 0, '\0');
    if (code.empty() || calls_.code(program, code.data()) != 0) {
        std::string log(created && calls_.log_size(program, &size) == 0 ? size : 0, '\0');
        if (!log.empty()) {
            calls_.log(program, log.data());
        }
        findings_->fail(Verdict::CompileFailure,
                        "cannot compile for " + architecture + ": " +
                            (log.size() > 1 ? log : likely_cause(architecture)));
    }
    findings_->judge(Verdict::Unknown, "");
    return code;
}

Gpu::Gpu(const Libraries& libraries, Findings& findings)
    : is_hip_(libraries.api == "hip"), findings_(&findings) {
    bind(calls_, libraries.runtime, is_hip_, findings);
    if (is_hip_) {
        bind(hip_, libraries.runtime, is_hip_, findings);
    } else {
        bind(cuda_, libraries.runtime, is_hip_, findings);
    }
    findings.activity.set("starting the runtime");
    const int started = calls_.init(0);
    if (int version = 0; calls_.version(&version) == 0) {
        findings.runtime_version.set(is_hip_
                                         ? dotted(version / 10'000'000, version / 100'000 % 100) +
                                               "." + std::to_string(version % 100'000)
                                         : dotted(version / 1000, version / 10 % 100));
    }
    // With no GPU, HIP's initialisation and its device count fail with different errors.
    const int counted = calls_.count_devices(&findings.gpu_count);
    if (started == kNoDevice || counted == kNoDevice || (counted == 0 && findings.gpu_count <= 0)) {
        findings.fail(Verdict::NoGpu, "the runtime sees no GPU");
    }
    require(started != 0 ? started : counted, "start");
}

std::string Gpu::select(int index) {
    findings_->activity.set("opening the GPU");
    const int device = device_at(index);
    std::array<char, HipCalls::kLargestProperties> text{};
    constexpr int kLongestName = 256;
    require(calls_.device_name(text.data(), kLongestName, device), "name the GPU");
    findings_->name.set(text.data());
    require(calls_.device_address(text.data(), kLongestName, device), "locate the GPU");
    findings_->pci_address.set(text.data());
    require(calls_.device_memory(&findings_->memory, device), "size the GPU");

    switch_to(index);
    std::string target;
    if (is_hip_) {
        require(hip_.properties(text.data(), device), "describe the GPU");
        target = &text.at(HipCalls::kArchitectureOffset);  // as in "gfx942:sramecc+:xnack-"
    } else {
        target = "sm_";
        for (const int attribute : {CudaCalls::kCapabilityMajor, CudaCalls::kCapabilityMinor}) {
            int value = 0;
            require(cuda_.attribute(&value, attribute, device), "describe the GPU");
            target += std::to_string(value);
        }
    }
    findings_->architecture.set(target.substr(0, target.find(':')));
    require(calls_.create_event(&start_, 0), "make an event");
    require(calls_.create_event(&end_, 0), "make an event");
    return target;
}

void Gpu::load(const std::string& code) {
    findings_->activity.set("loading the kernels");
    if (const int status = calls_.load_module(&module_, code.data()); status != 0) {
        findings_->fail(Verdict::CompileFailure,
                        "the GPU refuses the compiled kernels: " + name_of(status));
    }
}

void Gpu::switch_to(int index) const {
    require(is_hip_ ? hip_.set_device(index) : cuda_.set_context(context_at(index)),
            "select the GPU");
}

void Gpu::open_path(int own, int peer) const {
    int can_reach = 0;
    require(calls_.can_reach(&can_reach, device_at(own), device_at(peer)), "ask for a direct path");
    if (can_reach != 0) {
        const int status = is_hip_ ? hip_.open_path(peer, 0) : cuda_.open_path(context_at(peer), 0);
        require(status == kPathIsOpen || status == kTooManyPeers ? 0 : status,
                "open a direct path");
    }
}

void Gpu::copy_to_peer(Opaque to, int peer, Opaque from, int own, std::size_t bytes) const {
    require(is_hip_ ? hip_.copy_to_peer(to, peer, from, own, bytes)
                    : cuda_.copy_to_peer(to, context_at(peer), from, context_at(own), bytes),
            "copy");
}

void Gpu::finish() const {
    require(calls_.finish(), "finish");
}

std::size_t Gpu::free_memory() const {
    std::size_t available = 0;
    std::size_t total = 0;
    require(calls_.free_memory(&available, &total), "ask for the free memory");
    return available;
}

Opaque Gpu::allocate(std::size_t bytes) const {
    Opaque memory = nullptr;
    require(calls_.allocate(&memory, bytes), "allocate memory");
    return memory;
}

void* Gpu::allocate_pinned(std::size_t bytes) const {
    void* memory = nullptr;
    require(calls_.allocate_pinned(&memory, bytes, 0), "pin memory");
    return memory;
}

void Gpu::copy_to_device(Opaque to, std::size_t offset, void* from, std::size_t bytes) const {
    require(calls_.copy_to_device(offset_by(to, offset), from, bytes), "copy to the GPU");
}

void Gpu::copy_to_host(void* to, Opaque from, std::size_t offset, std::size_t bytes) const {
    require(calls_.copy_to_host(to, offset_by(from, offset), bytes), "copy from the GPU");
}

Opaque Gpu::kernel(const char* name) const {
    Opaque function = nullptr;
    require(calls_.get_function(&function, module_, name), "find the kernel");
    return function;
}

void Gpu::launch(Opaque kernel, std::size_t blocks, std::span<void*> arguments) const {
    require(calls_.launch(kernel, static_cast<unsigned>(blocks), 1, 1, kBlockThreads, 1, 1, 0,
                          nullptr, arguments.data(), nullptr),
            "launch");
}

void Gpu::start_timer() const {
    require(calls_.record_event(start_, nullptr), "record an event");
}

double Gpu::seconds_on_timer() const {
    float milliseconds = 0;
    require(calls_.record_event(end_, nullptr), "record an event");
    require(calls_.await_event(end_), "finish");
    require(calls_.time_between(&milliseconds, start_, end_), "read the time");
    if (milliseconds > 0) {
        return milliseconds / 1e3;
    }
    findings_->fail(Verdict::Fault,
                    "the GPU's clock stood still while " + findings_->activity.str());
}

int Gpu::device_at(int index) const {
    int device = 0;
    require(calls_.get_device(&device, index), "find the GPU");
    return device;
}

Opaque Gpu::context_at(int index) const {
    Opaque context = nullptr;
    require(cuda_.retain_context(&context, device_at(index)), "make a context");
    return context;
}

void Gpu::require(int status, const char* action) const {
    if (status != 0) {
        findings_->fail(Verdict::Fault, std::string("cannot ") + action + " while " +
                                            findings_->activity.str() + ": " + name_of(status));
    }
}

std::string Gpu::name_of(int status) const {
    const char* name = nullptr;
    if (is_hip_) {
        name = hip_.error_name(status);
    } else {
        cuda_.error_name(status, &name);
    }
    return std::string(name != nullptr ? name : "error") + " (" + std::to_string(status) + ")";
}

}  // namespace graft::smoke
