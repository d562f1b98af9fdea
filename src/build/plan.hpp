#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "build/provenance.hpp"
#include "layers/change/change_set.hpp"
#include "layers/python/environment.hpp"
#include "resolve/pinned_recipe.hpp"

namespace graft {

/// The image as a step finds it.
struct StepContext {
    const ImageConfig* config;
    ChangeSet* changes;
    /// Where steps note the Pythons that they change, by interpreter.
    std::map<ImagePath, PythonEnvironment>* pythons;
};

/// A step whose inputs are at hand.
struct PlannedStep {
    /// For the image's history, so it has no path of this host in it.
    std::string summary;
    /// Absent if the step changes no file.
    std::function<void(const StepContext&)> change_files;
    std::optional<ConfigEdit> edit;
    std::optional<SourceCommit> commit;
    /// Of the step's artifacts, in order.
    std::vector<Digest> artifact_digests;
};

/// Downloads, checks out and opens what each step needs. It does not look at the base, so it can
/// run while the base is being read. The result refers to `pinned`, and has the same order.
std::vector<PlannedStep> plan_steps(const PinnedRecipe& pinned, Workspace& workspace);

}  // namespace graft
