#pragma once

#include <span>
#include <string_view>

// graft-smoke's kernels, run from their own source on the CPU.
namespace stand_in {

struct Kernel {
    const char* name = "";
    /// Its arguments are this many pointers, and then this many unsigned numbers.
    std::size_t buffers = 1;
    std::size_t numbers = 0;
    /// Which argument its result goes to.
    std::size_t result = 0;
    std::size_t words_per_block = 1;
    bool has_barriers = false;
    void (*call)(std::span<void*> arguments) = nullptr;
};

/// Returns null if there is none of that name.
const Kernel* find_kernel(std::string_view name);

/// `arguments` holds the address of each argument. Only one kernel may run at a time.
void run_kernel(const Kernel& kernel, unsigned blocks, unsigned threads,
                std::span<void*> arguments);

}  // namespace stand_in
