#include "smoke/peers.hpp"

#include "smoke/measuring.hpp"

namespace graft::smoke {

void copy_to_peers(const Gpu& gpu, int own, std::uint32_t seed, Findings& findings) {
    const std::size_t bytes = findings.memory >= 1024 * kMiB ? 32 * kMiB : kMiB / 8;
    const std::size_t words = bytes / sizeof(Word);
    const Noise data(seed, 10 + static_cast<Word>(own));
    Staging staging(gpu, words, findings);
    staging.begin("the copies to other GPUs");
    Opaque source = gpu.allocate(bytes);
    staging.upload(source, words, data);

    Measurement slowest;
    for (int peer = 0; peer < findings.gpu_count; ++peer) {
        if (peer == own) {
            continue;
        }
        staging.begin("the copy to GPU " + std::to_string(peer));
        gpu.switch_to(peer);
        Opaque target = gpu.allocate(bytes);
        // Fresh memory may still hold the right words from an earlier run.
        staging.upload(target, words, [&](std::size_t i) { return ~data(i); });
        gpu.finish();

        gpu.switch_to(own);
        gpu.open_path(own, peer);
        const auto copy = [&] { gpu.copy_to_peer(target, peer, source, own, bytes); };
        const auto verify = [&] {
            gpu.finish();
            gpu.switch_to(peer);
            staging.verify(target, words, data);
            gpu.switch_to(own);
        };
        copy();
        verify();
        const Measurement speed = time_work(gpu, static_cast<double>(bytes) / kGiga, copy);
        verify();
        if (slowest.median == 0 || speed.median < slowest.median) {
            slowest = speed;
        }
    }
    findings.measurement(Metric::ToPeer) = slowest;
}

}  // namespace graft::smoke
