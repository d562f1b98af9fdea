#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "build/python_changes.hpp"
#include "layers/change/change_set.hpp"
#include "layers/python/environment.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/source_labels.hpp"
#include "store/image_files.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

/// The image as a step finds it.
struct StepContext {
    const ImageConfig* config;
    ChangeSet* changes;
    BuildRules rules;
    PythonChanges* pythons;
    /// Where a step names the interpreter that is to compile the sources which it adds.
    std::optional<ImagePath>* compiler;
    /// Waits for another stage, and gives its layers.
    std::function<std::vector<Layer>(std::size_t)> layers_of_stage;
    /// The layers that are written. `changes` may have others over them.
    const ImageFiles* finished;
    /// Of the trees that the build may read.
    std::optional<TreeFormat> trees;
};

/// A step whose inputs are at hand.
struct PlannedStep {
    /// For the image's history, so it has no path of this host in it.
    std::string summary;
    /// For errors.
    std::string where;
    /// Absent if the step changes no file.
    std::function<void(const StepContext&)> change_files;
    /// Where it puts sources, if it does.
    std::optional<ImagePath> destination;
    /// Whether its files come from this host or another stage, and so may hold a secret.
    bool may_hold_secrets = false;
    /// Whether its files may become several layers, if they are large.
    bool may_be_cut = false;
    const RunStep* command = nullptr;
    std::optional<ConfigEdit> edit;
    /// Whether a value in `edit` may name its own variable. A Dockerfile's are expanded already.
    bool extends_env = false;
    std::optional<SourceCommit> commit;
    /// Of the step's artifacts, in order.
    std::vector<Digest> artifact_digests;
};

using PlannedSteps = std::vector<Awaited<PlannedStep>>;

/// Downloads, checks out and opens what the steps need, side by side, and gives each step to `plan`
/// as soon as it is ready. It does not look at the base. The steps refer to `pinned`.
void plan_steps(const PinnedRecipe& pinned, std::vector<PlannedSteps>& plan, Workspace& workspace);

}  // namespace graft
