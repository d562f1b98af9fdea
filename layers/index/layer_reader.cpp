#include "layers/index/layer_reader.hpp"

#include "layers/archive/tar_reader.hpp"

namespace graft {

void LayerReader::read(std::span<const std::uint32_t> positions, const Visitor& visit) const {
    const SourcePtr layer = open_tar_();
    TarReader tar(*layer);
    for (std::uint32_t position = 0; tar.next() && !positions.empty(); ++position) {
        if (position == positions.front()) {
            visit(position, tar);
            positions = positions.subspan(1);
        }
    }
    drain(*layer);  // the layer's digest is checked at its end
}

}  // namespace graft
