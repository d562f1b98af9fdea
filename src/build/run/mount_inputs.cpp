#include "build/run/mount_inputs.hpp"

namespace graft {

MountInputs MountInputs::of(const Pinned<RunStep>& command,
                            const std::function<const StageResult&(std::size_t)>& result_of_stage) {
    MountInputs inputs;
    for (const FileMount& mount : command.step.file_mounts) {
        if (!mount.from) {
            inputs.items.emplace_back();
            inputs.identities.emplace_back();
        } else if (const auto* stage = std::get_if<FromStage>(&*mount.from)) {
            const StageResult& result = result_of_stage(stage->number);
            inputs.items.emplace_back(&result);
            inputs.identities.push_back(result.lineage.str());
        } else {
            const CopySource& source = command.source.sources.at(inputs.items.size());
            inputs.items.emplace_back(&source);
            inputs.identities.push_back(source.identity());
        }
    }
    return inputs;
}

std::vector<Layer> MountInputs::layers() const {
    std::vector<Layer> all;
    for (const Input& input : items) {
        if (const auto* stage = std::get_if<const StageResult*>(&input)) {
            append(all, (*stage)->layers);
        }
    }
    return all;
}

}  // namespace graft
