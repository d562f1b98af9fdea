#include "cpu_kernels.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <utility>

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

namespace stand_in {
namespace {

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

template <typename... Arguments>
void call_with(void (*kernel)(Arguments...), std::span<void*> arguments) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        kernel(*static_cast<Arguments*>(arguments[I])...);
    }(std::index_sequence_for<Arguments...>());
}

template <auto Function>
void call(std::span<void*> arguments) {
    call_with(Function, arguments);
}

constexpr std::array<Kernel, 4> kKernels{
    {{.name = "triad", .buffers = 2, .words_per_block = 1024, .call = call<triad>},
     {.name = "reduce",
      .buffers = 2,
      .numbers = 1,
      .result = 1,
      .has_barriers = true,
      .call = call<reduce>},
     {.name = "matmul",
      .buffers = 3,
      .numbers = 1,
      .result = 2,
      .words_per_block = 4096,
      .has_barriers = true,
      .call = call<matmul>},
     {.name = "tick", .call = call<tick>}}};

}  // namespace

const Kernel* find_kernel(std::string_view name) {
    const auto* found = std::ranges::find(kKernels, name, &Kernel::name);
    return found == kKernels.end() ? nullptr : found;
}

void run_kernel(const Kernel& kernel, unsigned blocks, unsigned threads,
                std::span<void*> arguments) {
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        if (kernel.has_barriers) {
            run_block([&] { kernel.call(arguments); });
            continue;
        }
        for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
            kernel.call(arguments);
        }
    }
}

}  // namespace stand_in
