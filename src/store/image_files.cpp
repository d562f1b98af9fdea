#include "store/image_files.hpp"

#include "store/intake.hpp"

namespace graft {

ImageFiles::ImageFiles(const std::vector<Layer>& layers, Workspace& workspace)
    : workspace_(&workspace) {
    extend(layers);
}

void ImageFiles::extend(const std::vector<Layer>& layers) {
    Workspace& workspace = *workspace_;
    const IndexCache& indexes = workspace.store().indexes();
    while (layers_.size() < layers.size()) {
        const Layer& layer = layers[layers_.size()];
        auto index = indexes.find(layer.diff_id);
        if (!index) {
            prepare_layers(layers, {.index = true}, workspace);
            index = indexes.find(layer.diff_id);
        }
        if (!index) {
            throw Error(ErrorKind::Failed,
                        "cannot read back the index of layer " + layer.blob.digest.brief(),
                        "run 'graft doctor --store', or set GRAFT_HOME to another directory");
        }
        layers_.push_back(std::move(*index).into_files(reader_of(layer, workspace)));
        origins_.emplace(layers_.back().get(), layer);
        view_ = view_.with(*layers_.back());
    }
}

}  // namespace graft
