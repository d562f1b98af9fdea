#include "layers/index/layer_reader.hpp"

#include "layers/archive/tar_reader.hpp"

namespace graft {

LayerReader whole_tar_reader(Opener open_tar) {
    return [open_tar = std::move(open_tar)](std::span<const std::uint32_t> positions,
                                            const ContentVisitor& visit) {
        const SourcePtr layer = open_tar();
        TarReader tar(*layer);
        for (std::uint32_t position = 0; tar.next() && !positions.empty(); ++position) {
            if (position == positions.front()) {
                visit(position, tar);
                positions = positions.subspan(1);
            }
        }
        drain(*layer);  // the layer's digest is checked at its end
    };
}

}  // namespace graft
