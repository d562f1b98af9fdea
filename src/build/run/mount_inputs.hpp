#pragma once

#include "build/stage_result.hpp"
#include "resolve/pinned_recipe.hpp"
#include "support/text/strings.hpp"

namespace graft {

/// Where the files of a command's mounts come from.
struct MountInputs {
    using Input = std::variant<std::monostate, const CopySource*, const StageResult*>;

    /// There is an item for each of the step's `file_mounts`.
    std::vector<Input> items;
    /// For each item, text that changes with its files.
    Strings identities;

    /// Waits for the stages that are mounted. The result refers to them, and to `command`.
    static MountInputs of(const Pinned<RunStep>& command,
                          const std::function<const StageResult&(std::size_t)>& result_of_stage);

    [[nodiscard]] std::string identity() const { return join(identities, ""); }
    /// The layers of all the stages.
    [[nodiscard]] std::vector<Layer> layers() const;
};

}  // namespace graft
