#pragma once

#include "smoke/api.hpp"
#include "smoke/report.hpp"

// Whatever goes wrong here ends the worker, with its verdict in the findings. For the same reason
// nothing is ever freed: the process is the owner.
namespace graft::smoke {

inline constexpr unsigned kBlockThreads = 256;

class Compiler {
public:
    Compiler(const Libraries& libraries, Findings& findings);

    /// Returns the kernels' machine code. Compiling needs no GPU.
    [[nodiscard]] std::string compile_for(const std::string& architecture) const;

private:
    CompilerCalls calls_{};
    Findings* findings_;
};

class Gpu {
public:
    /// Starts the runtime, and notes its version and how many GPUs it sees.
    Gpu(const Libraries& libraries, Findings& findings);

    /// Makes a GPU the current one, and notes its model. Returns the architecture to compile for.
    std::string select(int index);
    void load(const std::string& code);

    /// Makes another GPU the current one. The timer works only on the one that was selected.
    void switch_to(int index) const;
    /// Lets the current GPU, `own`, reach the peer's memory directly if the machine allows it.
    /// Otherwise copies between them pass through the host.
    void open_path(int own, int peer) const;
    void copy_to_peer(Opaque to, int peer, Opaque from, int own, std::size_t bytes) const;
    /// Waits for all that was queued on the current GPU.
    void finish() const;

    [[nodiscard]] std::size_t free_memory() const;
    [[nodiscard]] Opaque allocate(std::size_t bytes) const;
    [[nodiscard]] void* allocate_pinned(std::size_t bytes) const;
    void copy_to_device(Opaque to, std::size_t offset, void* from, std::size_t bytes) const;
    void copy_to_host(void* to, Opaque from, std::size_t offset, std::size_t bytes) const;

    [[nodiscard]] Opaque kernel(const char* name) const;
    /// `arguments` holds the address of each of the kernel's arguments.
    void launch(Opaque kernel, std::size_t blocks, std::span<void*> arguments) const;

    void start_timer() const;
    /// Waits for all queued work, and reads the GPU's own clock.
    [[nodiscard]] double seconds_on_timer() const;

private:
    [[nodiscard]] int device_at(int index) const;
    /// Only CUDA has contexts.
    [[nodiscard]] Opaque context_at(int index) const;
    void require(int status, const char* action) const;
    [[nodiscard]] std::string name_of(int status) const;

    bool is_hip_;
    RuntimeCalls calls_{};
    HipCalls hip_{};
    CudaCalls cuda_{};
    Findings* findings_;
    Opaque module_ = nullptr;
    Opaque start_ = nullptr;
    Opaque end_ = nullptr;
};

}  // namespace graft::smoke
