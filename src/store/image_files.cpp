#include "store/image_files.hpp"

#include "layers/codec/decompress.hpp"
#include "store/intake.hpp"

namespace graft {

ImageFiles::ImageFiles(const std::vector<Layer>& layers, Workspace& workspace) {
    const IndexCache& indexes = workspace.store().indexes();
    for (const Layer& layer : layers) {
        auto index = indexes.find(layer.diff_id);
        if (!index) {
            prepare_layers(layers, {.index = true}, workspace);
            index = indexes.find(layer.diff_id);
        }
        if (!index) {
            throw Error(ErrorKind::Failed, "the store does not keep what is written to it");
        }
        layers_.push_back(std::move(*index).into_files([layer, &workspace] {
            return decompress(workspace.reporter().track(open_layer(layer, workspace),
                                                         "read " + layer.blob.digest.brief(),
                                                         layer.blob.size));
        }));
        view_ = view_.with(*layers_.back());
    }
}

}  // namespace graft
