#pragma once

#include <memory>
#include <vector>

#include "layers/files/merged_view.hpp"
#include "store/workspace.hpp"

namespace graft {

/// An image's merged view, and the indexes behind it. A layer without an index is indexed first.
class ImageFiles {
public:
    ImageFiles(const std::vector<Layer>& layers, Workspace& workspace);

    /// Adds the layers of `layers` that follow those already in the view. Earlier views stay valid.
    void extend(const std::vector<Layer>& layers);

    [[nodiscard]] const MergedView& view() const { return view_; }
    [[nodiscard]] const LayerFiles& files_of(std::size_t position) const {
        return *layers_.at(position);
    }
    [[nodiscard]] bool has(const LayerFiles& files) const { return origins_.contains(&files); }
    [[nodiscard]] const Layer& layer_of(const LayerFiles& files) const {
        return origins_.at(&files);
    }

private:
    Workspace* workspace_;
    std::map<const LayerFiles*, Layer> origins_;
    std::vector<std::unique_ptr<LayerFiles>> layers_;
    MergedView view_;
};

}  // namespace graft
