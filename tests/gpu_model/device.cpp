#include "device.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace gpu_model {

std::uint64_t now() {
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
    return static_cast<std::uint64_t>(time.count());
}

void pause_briefly() {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void say(const std::string& text) {
    static_cast<void>(std::fputs(("gpu-model: " + text + "\n").c_str(), stderr));
}

void unknown(const std::string& what, std::uint64_t number) {
    say("unknown " + what + " " + std::to_string(number));
    std::abort();
}

}  // namespace gpu_model
