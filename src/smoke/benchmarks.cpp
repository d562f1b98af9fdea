#include "smoke/benchmarks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "smoke/measuring.hpp"

namespace graft::smoke {
namespace {

constexpr std::size_t kWordsInBlock = std::size_t{4} * kBlockThreads;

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
          // The buffers exceed any cache, but fit beside a model that is already loaded.
          words_(std::bit_floor(std::clamp(findings.memory / 16, kMiB, 512 * kMiB)) / sizeof(Word)),
          staging_(gpu, words_ / 8, findings),
          a_(gpu.allocate(words_ * sizeof(Word))),
          b_(gpu.allocate(words_ * sizeof(Word))),
          out_(gpu.allocate(words_ * sizeof(Word))) {}

    /// Transfers are checked first, since every other check relies on them.
    void transfers() {
        staging_.begin("transfers");
        const Noise data(seed_, 0);
        const std::span pinned = staging_.words();
        const std::size_t bytes = pinned.size_bytes();
        staging_.upload(a_, pinned.size(), data);
        measure(Metric::ToDevice, static_cast<double>(bytes) / kGiga,
                [&] { gpu_->copy_to_device(out_, 0, pinned.data(), bytes); });
        std::ranges::fill(pinned, 0);
        measure(Metric::ToHost, static_cast<double>(bytes) / kGiga,
                [&] { gpu_->copy_to_host(pinned.data(), a_, 0, bytes); });
        staging_.compare(0, pinned, data);
        staging_.verify(out_, pinned.size(), data);
    }

    void bandwidth_and_reduction() {
        staging_.begin("triad");
        const Noise a(seed_, 1);
        const Noise b(seed_, 2);
        staging_.upload(a_, words_, a);
        staging_.upload(b_, words_, b);
        const double gigabytes = static_cast<double>(words_ * sizeof(Word)) / kGiga;
        measure_kernel(Metric::Bandwidth, 3 * gigabytes, gpu_->kernel("triad"),
                       words_ / kWordsInBlock, arguments_of(a_, b_));
        staging_.verify(a_, words_,
                        [&](std::size_t i) { return a(i) + launch_count() * 3 * b(i); });

        staging_.begin("reduce");
        unsigned rounds = 16;
        const std::size_t share = rounds * kWordsInBlock;
        staging_.upload(out_, words_ / share, a);
        measure_kernel(Metric::Reduction, gigabytes, gpu_->kernel("reduce"), words_ / share,
                       arguments_of(b_, out_, rounds));
        staging_.verify(out_, words_ / share, [&](std::size_t block) {
            Word sum = 0;
            for (std::size_t i = 0; i < share; ++i) {
                sum += b(block * share + i);
            }
            return a(block) + launch_count() * sum;
        });
    }

    void matmul() {
        staging_.begin("matmul");
        // With whole numbers up to this, every sum of 2048 products fits a float exactly.
        constexpr int kLargest = 90;
        unsigned n = words_ * sizeof(Word) >= 64 * kMiB ? 2048 : 128;
        const auto matrix = [&](Opaque memory, Noise noise) {
            std::vector<std::int16_t> values(std::size_t{n} * n);
            staging_.upload(memory, values.size(), [&](std::size_t i) {
                values[i] = static_cast<std::int16_t>(
                    static_cast<int>(noise(i) % (2 * kLargest + 1)) - kLargest);
                return std::bit_cast<Word>(static_cast<float>(values[i]));
            });
            return values;
        };
        const auto a = matrix(a_, Noise(seed_, 3));
        const auto b = matrix(b_, Noise(seed_, 4));
        const Noise start(seed_, 6);
        staging_.upload(out_, a.size(), start);
        measure_kernel(Metric::Matmul, 2.0 * n * n * n / 1e12, gpu_->kernel("matmul"),
                       a.size() / 64 / 64, arguments_of(a_, b_, out_, n));
        staging_.verify(out_, a.size(), [&](std::size_t i) {
            const std::span row = std::span(a).subspan(i / n * n, n);
            const int product = std::inner_product(row.begin(), row.end(), &b[i % n * n], 0);
            return start(i) + launch_count() * static_cast<Word>(product);
        });
    }

    void launches() {
        staging_.begin("tick");
        constexpr Word kLaunches = 200;
        const Noise start(seed_, 5);
        staging_.upload(out_, 1, start);
        Opaque tick = gpu_->kernel("tick");
        std::vector<void*> arguments = arguments_of(out_);
        measure(Metric::Launches, kLaunches / 1e3, [&] {
            for (Word i = 0; i < kLaunches; ++i) {
                gpu_->launch(tick, 1, arguments);
            }
        });
        staging_.verify(out_, 1, [&](std::size_t i) {
            return start(i) + kLaunches * Word{kWarmUps + kSamples};
        });
    }

private:
    template <typename Work>
    void measure(Metric metric, double amount, const Work& work) {
        findings_->measurement(metric) = time_work(*gpu_, amount, work);
    }

    [[nodiscard]] Word repeats() const { return launches_in_sample(*findings_); }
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
    Staging staging_;
    Opaque a_;
    Opaque b_;
    Opaque out_;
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
