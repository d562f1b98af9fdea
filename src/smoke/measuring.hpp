#pragma once

#include <algorithm>

#include "smoke/gpu.hpp"

// Every benchmark makes its inputs, times its work and checks its result with these.
namespace graft::smoke {

using Word = std::uint32_t;

inline constexpr std::size_t kMiB = std::size_t{1} << 20U;
inline constexpr double kGiga = 1e9;
inline constexpr std::size_t kWarmUps = 3;
inline constexpr std::size_t kSamples = 15;

/// Random words that can be had in any order, so that no input has to be kept on the host.
class Noise {
public:
    Noise(Word seed, Word stream) : key_(mix(seed) + mix(stream + 1)) {}
    Word operator()(std::size_t index) const { return mix(static_cast<Word>(index) ^ key_); }

private:
    static Word mix(Word word) {
        word = (word ^ (word >> 16U)) * 0x85ebca6bU;
        word = (word ^ (word >> 13U)) * 0xc2b2ae35U;
        return word ^ (word >> 16U);
    }

    Word key_;
};

/// A sample has several launches, so that the first one's latency does not count for much.
inline Word launches_in_sample(const Findings& gpu) {
    return gpu.memory >= 1024 * kMiB ? 10 : 1;
}

/// `amount` is the work of one call, so that per second it is in the metric's unit.
template <typename Work>
Measurement time_work(const Gpu& gpu, double amount, const Work& work) {
    std::array<double, kSamples> rates{};
    for (std::size_t i = 0; i < kWarmUps + kSamples; ++i) {
        gpu.start_timer();
        work();
        rates.at(i < kWarmUps ? 0 : i - kWarmUps) = amount / gpu.seconds_on_timer();
    }
    std::ranges::sort(rates);
    const double median = rates[kSamples / 2];
    return {.median = median, .spread = (rates[3 * kSamples / 4] - rates[kSamples / 4]) / median};
}

/// Pinned memory through which words go to the current GPU, and come back to be checked. `Words`
/// is a function from a word's position to its value.
class Staging {
public:
    Staging(const Gpu& gpu, std::size_t size, Findings& findings)
        : gpu_(&gpu),
          findings_(&findings),
          words_(static_cast<Word*>(gpu.allocate_pinned(size * sizeof(Word))), size) {}

    [[nodiscard]] std::span<Word> words() const { return words_; }

    /// Names the work that follows, for the reason of any failure.
    void begin(const std::string& name) {
        name_ = name;
        findings_->activity.set("running " + name);
    }

    template <typename Words>
    void upload(Opaque memory, std::size_t count, const Words& words) const {
        for (std::size_t start = 0; start < count; start += words_.size()) {
            const std::span part = words_.first(std::min(words_.size(), count - start));
            for (std::size_t i = 0; i < part.size(); ++i) {
                part[i] = words(start + i);
            }
            gpu_->copy_to_device(memory, start * sizeof(Word), part.data(), part.size_bytes());
        }
    }

    template <typename Words>
    void verify(Opaque memory, std::size_t count, const Words& expected) const {
        for (std::size_t start = 0; start < count; start += words_.size()) {
            const std::span part = words_.first(std::min(words_.size(), count - start));
            std::ranges::fill(part, 0);  // so that a copy that does nothing cannot pass
            gpu_->copy_to_host(part.data(), memory, start * sizeof(Word), part.size_bytes());
            compare(start, part, expected);
        }
    }

    template <typename Words>
    void compare(std::size_t start, std::span<const Word> found, const Words& expected) const {
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (const Word right = expected(start + i); found[i] != right) {
                findings_->fail(Verdict::WrongResult,
                                "word " + std::to_string(start + i) + " of the result of " + name_ +
                                    " is " + std::to_string(found[i]) + ", and the CPU has " +
                                    std::to_string(right));
            }
        }
    }

private:
    const Gpu* gpu_;
    Findings* findings_;
    std::span<Word> words_;
    std::string name_;
};

}  // namespace graft::smoke
