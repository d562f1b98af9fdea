#include "layers/codec/decompress.hpp"

#include "layers/codec/inflate.hpp"
#include "layers/codec/zstd.hpp"

namespace graft {

SourcePtr decompress(SourcePtr source) {
    auto input = std::make_unique<InputBuffer>(std::move(source));
    const std::span<char> head = input->peek(4);
    const std::string_view magic(head.data(), head.size());
    if (magic.starts_with("\x1f\x8b\x08")) {
        return inflate_gzip(std::move(input));
    }
    const bool skippable_frame = magic.size() >= 4 && magic[0] >= '\x50' && magic[0] <= '\x5f' &&
                                 magic.substr(1).starts_with("\x2a\x4d\x18");
    if (skippable_frame || magic.starts_with("\x28\xb5\x2f\xfd")) {
        return decompress_zstd(std::move(input));
    }
    return input;
}

}  // namespace graft
