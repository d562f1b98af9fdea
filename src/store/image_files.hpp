#pragma once

#include <memory>
#include <vector>

#include "layers/files/merged_view.hpp"
#include "store/workspace.hpp"

namespace graft {

/// An image's merged view, and the indexes behind it. Layers that have none are read for it.
class ImageFiles {
public:
    ImageFiles(const std::vector<Layer>& layers, Workspace& workspace);

    [[nodiscard]] const MergedView& view() const { return view_; }

private:
    std::vector<std::unique_ptr<LayerFiles>> layers_;
    MergedView view_;
};

}  // namespace graft
