#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "build/run/command.hpp"
#include "layers/change/change_set.hpp"
#include "layers/python/hiding.hpp"
#include "resolve/pinned_recipe.hpp"
#include "resolve/source_labels.hpp"
#include "store/image_files.hpp"
#include "support/threads/tasks.hpp"

namespace graft {

/// The image as a step finds it, and the change set that the step fills.
struct StepContext {
    const ImageConfig* config;
    ChangeSet* changes;
    BuildRules rules;
    /// Waits for another stage, and gives that stage's layers.
    std::function<std::vector<Layer>(std::size_t)> layers_of_stage;
    /// The layers that are written. `changes` may see later ones too.
    const ImageFiles* finished;
    /// The format of the unpacked layers that a step may read.
    std::optional<TreeFormat> trees;
};

/// What a step leaves for its stage to do, besides writing the changed files.
struct StepEffects {
    /// An environment to check after the last step.
    std::optional<PythonEnvironment> python;
    /// Wheels that Python must find after the last step.
    std::vector<ProvidedModules> wheels;
    /// An interpreter that is to compile the new sources.
    std::optional<ImagePath> compiler;
};

/// Whether, and how, a large step may become several layers.
enum class Cutting : std::uint8_t { None, LargeFiles, ForEdits };

/// A step that changes files without running a command.
struct FileWork {
    std::function<StepEffects(const StepContext&)> apply;
    /// Where sources go, which decides their date.
    std::optional<ImagePath> destination;
    /// Whether the files come from this host or another stage.
    bool may_hold_secrets = false;
    Cutting cutting = Cutting::None;
    /// If this is not empty, it covers all that the work depends on besides the files below it. The
    /// layer is then taken from the store when that can be done, and `apply` is not called.
    std::string identity;
    std::optional<SourceCommit> commit;
};

struct CommandWork {
    const Pinned<RunStep>* pinned;
};

/// The image as the earlier steps leave it.
struct ChoiceContext {
    MergedView files;
    const ImageConfig* config;
    BuildRules rules;
    const CommandOptions* commands;
    /// Whether the image takes in uncommitted edits, and so will soon be built again.
    bool is_editing = false;
    /// Spells out all that `files` shows.
    std::function<std::string()> identity_of_files;
    /// Waits until the layers behind `files` are written.
    std::function<std::vector<Layer>()> await_layers;
};

struct PlannedStep;

/// A step whose inputs depend on the image, so that it is planned only when its turn comes.
struct ChoiceWork {
    std::function<PlannedStep(const ChoiceContext&)> plan;
};

/// A step whose inputs are at hand.
struct PlannedStep {
    /// The line for the image's history, so it names no path of this host.
    std::string summary;
    std::variant<FileWork, CommandWork, ChoiceWork, ConfigStep> work;
    /// The further parts of the step, which have layers of their own.
    std::vector<PlannedStep> sequel;
    /// The wheels that pip chose, if this is the part that installs them.
    std::optional<LockedWheels> chosen;
    /// A sequel has neither this member nor those that follow.
    const PinnedStep* pinned = nullptr;
    /// The step's key in a shared cache, if it can be kept there.
    std::optional<Digest> key;
    /// The digests are in the order of `PinnedStep::artifacts`.
    std::vector<Digest> artifact_digests;
};

using PlannedSteps = std::vector<Awaited<PlannedStep>>;

/// A step that has to be planned, and the place for the result.
struct PlanningJob {
    const PinnedStep* step;
    std::optional<Digest> key;
    Awaited<PlannedStep>* planned;
};

/// Downloads, checks out and opens what the steps need, side by side, and gives out each step as
/// soon as it is ready. The base is not needed for this. The planned steps refer to the pinned
/// ones.
void plan_steps(const std::vector<PlanningJob>& jobs, BuildRules rules, Workspace& workspace);

}  // namespace graft
