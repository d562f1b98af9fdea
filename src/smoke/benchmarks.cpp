#include "smoke/benchmarks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace graft::smoke {
namespace {

using Word = std::uint32_t;

constexpr std::size_t kMiB = std::size_t{1} << 20U;
constexpr std::size_t kWordsInBlock = std::size_t{4} * kBlockThreads;
constexpr std::size_t kWarmUps = 3;
constexpr std::size_t kSamples = 15;
constexpr double kGiga = 1e9;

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

/// A kernel's arguments are passed by their addresses.
template <typename... Values>
std::vector<void*> arguments_of(Values&... values) {
    return {static_cast<void*>(&values)...};
}

class Benchmarks {
public:
    Benchmarks(const Gpu& gpu, Word seed, Findings& findings)
        : gpu_(&gpu),
          findings_(&findings),
          seed_(seed),
          // Far beyond any cache, and little beside a model that is already loaded.
          words_(std::bit_floor(std::clamp(findings.memory / 16, kMiB, 512 * kMiB)) / sizeof(Word)),
          staging_(static_cast<Word*>(gpu.allocate_pinned(words_ / 8 * sizeof(Word))), words_ / 8),
          a_(gpu.allocate(words_ * sizeof(Word))),
          b_(gpu.allocate(words_ * sizeof(Word))),
          out_(gpu.allocate(words_ * sizeof(Word))) {}

    /// Transfers are checked first, since every other check relies on them.
    void transfers() {
        begin("transfers");
        const Noise data(seed_, 0);
        const std::size_t bytes = staging_.size_bytes();
        upload(a_, staging_.size(), data);
        measure(Metric::ToDevice, static_cast<double>(bytes) / kGiga,
                [&] { gpu_->copy_to_device(out_, 0, staging_.data(), bytes); });
        std::ranges::fill(staging_, 0);
        measure(Metric::ToHost, static_cast<double>(bytes) / kGiga,
                [&] { gpu_->copy_to_host(staging_.data(), a_, 0, bytes); });
        compare(0, staging_, data);
        verify(out_, staging_.size(), data);
    }

    void bandwidth_and_reduction() {
        begin("triad");
        const Noise a(seed_, 1);
        const Noise b(seed_, 2);
        upload(a_, words_, a);
        upload(b_, words_, b);
        const double gigabytes = static_cast<double>(words_ * sizeof(Word)) / kGiga;
        measure_kernel(Metric::Bandwidth, 3 * gigabytes, gpu_->kernel("triad"),
                       words_ / kWordsInBlock, arguments_of(a_, b_));
        verify(a_, words_, [&](std::size_t i) { return a(i) + launch_count() * 3 * b(i); });

        begin("reduce");
        unsigned rounds = 16;
        const std::size_t share = rounds * kWordsInBlock;
        upload(out_, words_ / share, a);
        measure_kernel(Metric::Reduction, gigabytes, gpu_->kernel("reduce"), words_ / share,
                       arguments_of(b_, out_, rounds));
        verify(out_, words_ / share, [&](std::size_t block) {
            Word sum = 0;
            for (std::size_t i = 0; i < share; ++i) {
                sum += b(block * share + i);
            }
            return a(block) + launch_count() * sum;
        });
    }

    void matmul() {
        begin("matmul");
        // With whole numbers up to this, every sum of 2048 products fits a float exactly.
        constexpr int kLargest = 90;
        unsigned n = words_ * sizeof(Word) >= 64 * kMiB ? 2048 : 128;
        const auto matrix = [&](Opaque memory, Noise noise) {
            std::vector<std::int16_t> values(std::size_t{n} * n);
            upload(memory, values.size(), [&](std::size_t i) {
                values[i] = static_cast<std::int16_t>(
                    static_cast<int>(noise(i) % (2 * kLargest + 1)) - kLargest);
                return std::bit_cast<Word>(static_cast<float>(values[i]));
            });
            return values;
        };
        const auto a = matrix(a_, Noise(seed_, 3));
        const auto b = matrix(b_, Noise(seed_, 4));
        const Noise start(seed_, 6);
        upload(out_, a.size(), start);
        measure_kernel(Metric::Matmul, 2.0 * n * n * n / 1e12, gpu_->kernel("matmul"),
                       a.size() / 64 / 64, arguments_of(a_, b_, out_, n));
        verify(out_, a.size(), [&](std::size_t i) {
            const std::span row = std::span(a).subspan(i / n * n, n);
            const int product = std::inner_product(row.begin(), row.end(), &b[i % n * n], 0);
            return start(i) + launch_count() * static_cast<Word>(product);
        });
    }

    void launches() {
        begin("tick");
        constexpr Word kLaunches = 200;
        const Noise start(seed_, 5);
        upload(out_, 1, start);
        Opaque tick = gpu_->kernel("tick");
        std::vector<void*> arguments = arguments_of(out_);
        measure(Metric::Launches, kLaunches / 1e3, [&] {
            for (Word i = 0; i < kLaunches; ++i) {
                gpu_->launch(tick, 1, arguments);
            }
        });
        verify(out_, 1,
               [&](std::size_t i) { return start(i) + kLaunches * Word{kWarmUps + kSamples}; });
    }

private:
    void begin(const std::string& name) {
        name_ = name;
        findings_->activity.set("running " + name);
    }

    template <typename Words>
    void upload(Opaque memory, std::size_t count, const Words& words) {
        for (std::size_t start = 0; start < count; start += staging_.size()) {
            const std::span part = staging_.first(std::min(staging_.size(), count - start));
            for (std::size_t i = 0; i < part.size(); ++i) {
                part[i] = words(start + i);
            }
            gpu_->copy_to_device(memory, start * sizeof(Word), part.data(), part.size_bytes());
        }
    }

    template <typename Words>
    void verify(Opaque memory, std::size_t count, const Words& expected) {
        for (std::size_t start = 0; start < count; start += staging_.size()) {
            const std::span part = staging_.first(std::min(staging_.size(), count - start));
            std::ranges::fill(part, 0);  // so that a copy that does nothing cannot pass
            gpu_->copy_to_host(part.data(), memory, start * sizeof(Word), part.size_bytes());
            compare(start, part, expected);
        }
    }

    template <typename Words>
    void compare(std::size_t start, std::span<const Word> found, const Words& expected) {
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (const Word right = expected(start + i); found[i] != right) {
                findings_->fail(Verdict::WrongResult,
                                "word " + std::to_string(start + i) + " of the result of " + name_ +
                                    " is " + std::to_string(found[i]) + ", and the CPU has " +
                                    std::to_string(right));
            }
        }
    }

    /// `amount` is the work of one call, so that per second it is in the metric's unit.
    template <typename Work>
    void measure(Metric metric, double amount, const Work& work) {
        std::array<double, kSamples> rates{};
        for (std::size_t i = 0; i < kWarmUps + kSamples; ++i) {
            gpu_->start_timer();
            work();
            rates.at(i < kWarmUps ? 0 : i - kWarmUps) = amount / gpu_->seconds_on_timer();
        }
        std::ranges::sort(rates);
        const double median = rates[kSamples / 2];
        findings_->measurements.at(static_cast<std::size_t>(metric)) = {
            .median = median, .spread = (rates[3 * kSamples / 4] - rates[kSamples / 4]) / median};
    }

    /// A sample has several launches, so that the first one's latency does not count for much.
    [[nodiscard]] Word repeats() const { return findings_->memory >= 1024 * kMiB ? 10 : 1; }
    [[nodiscard]] Word launch_count() const { return repeats() * Word{kWarmUps + kSamples}; }

    void measure_kernel(Metric metric, double amount, Opaque kernel, std::size_t blocks,
                        std::vector<void*> arguments) {
        measure(metric, repeats() * amount, [&] {
            for (Word i = 0; i < repeats(); ++i) {
                gpu_->launch(kernel, blocks, arguments);
            }
        });
    }

    const Gpu* gpu_;
    Findings* findings_;
    Word seed_;
    /// The number of words in each of the three buffers on the GPU.
    std::size_t words_;
    std::span<Word> staging_;
    Opaque a_;
    Opaque b_;
    Opaque out_;
    std::string name_;
};

}  // namespace

void run_benchmarks(const Gpu& gpu, std::uint32_t seed, Findings& findings) {
    findings.activity.set("allocating");
    Benchmarks benchmarks(gpu, seed, findings);
    benchmarks.transfers();
    benchmarks.bandwidth_and_reduction();
    benchmarks.matmul();
    benchmarks.launches();
}

}  // namespace graft::smoke
