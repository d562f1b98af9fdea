#include "layers/codec/window.hpp"

#include "layers/codec/block_reader.hpp"
#include "layers/codec/zlib_inflater.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

/// Two made-up windows tell where each byte of output came from. A literal comes out the same with
/// both. A copied byte has its position's low byte in one, and differs by 1 more than the high
/// byte.
std::string probe_window(bool adds_high_byte) {
    std::string window(kWindowSize, '\0');
    for (std::size_t i = 0; i < window.size(); ++i) {
        window[i] = static_cast<char>(adds_high_byte ? i + 1 + i / 256 : i);
    }
    return window;
}

}  // namespace

std::string sparse_window(std::string_view history, std::string_view ahead, unsigned bit) {
    static const std::string low_probe = probe_window(false);
    static const std::string high_probe = probe_window(true);
    history.remove_prefix(history.size() - std::min(history.size(), kWindowSize));
    if (ahead.empty()) {
        return "";
    }
    // Only the first 32 KiB of output can reach back into the window.
    ZlibInflater& inflater = ZlibInflater::of_this_thread();
    const auto low = inflater.inflate_start(ahead, bit, low_probe, kWindowSize);
    const auto high = inflater.inflate_start(ahead, bit, high_probe, kWindowSize);
    if (!low || !high) {
        return std::string(history);
    }
    std::string window;
    const std::size_t first_known = kWindowSize - history.size();
    for (std::size_t i = 0; i < low->size(); ++i) {
        const auto difference = static_cast<unsigned char>((*high)[i] - (*low)[i]);
        if (difference != 0) {
            const std::size_t position =
                (difference - 1UL) * 256 + static_cast<unsigned char>((*low)[i]);
            if (position < first_known) {
                throw Error::damaged("the compressed data refers to bytes before its start");
            }
            window.resize(kWindowSize);
            window[position] = history[position - first_known];
        }
    }
    return window;
}

}  // namespace graft
