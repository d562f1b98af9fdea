#include "build/cache/step_keys.hpp"

#include "build/layer_budget.hpp"
#include "recipe/portable.hpp"
#include "resolve/pin_steps.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

/// Wheels are judged together after a stage's last step, and an ETag does not pin a download's
/// bytes.
bool must_be_done(const PinnedStep& step) {
    const auto lacks_digest = [](const Artifact& artifact) {
        const auto* url = std::get_if<PinnedUrl>(&artifact);
        return url != nullptr && !url->digest;
    };
    return std::holds_alternative<Pinned<WheelStep>>(step.action) ||
           std::holds_alternative<Pinned<PipStep>>(step.action) ||
           std::holds_alternative<Pinned<UninstallStep>>(step.action) ||
           std::ranges::any_of(step.artifacts(), lacks_digest);
}

/// `ends` has the last key of each earlier stage.
std::string describe_step(const PinnedStep& pinned, const std::vector<Digest>& ends,
                          const CommandOptions& options) {
    Step step = pinned.step();
    std::string text = context_digests_of(pinned) + Lock{.steps = {lock_of(pinned)}}.compact();
    step.for_each_stage([&](std::size_t& number) { text += ends[std::exchange(number, 0)].str(); });
    const auto* run = std::get_if<RunStep>(&step.action);
    return text +
           (run != nullptr ? describe_for_cache(*run, {}, options) : portable_recipe("", {step}));
}

}  // namespace

StepKeys key_steps(const PinnedRecipe& pinned, const CommandOptions& options) {
    const std::size_t spare_layers = LayerBudget(pinned).total();
    StepKeys keys;
    std::vector<Digest> ends;
    for (const PinnedStage& stage : pinned.stages) {
        const auto* image = std::get_if<Image>(&stage.start);
        Digest key = image != nullptr
                         ? Digest::of(compact_json({pinned.rules, spare_layers, image->digest()}))
                         : ends[std::get<std::size_t>(stage.start)];
        auto& own = keys.emplace_back(stage.steps.size());
        for (std::size_t i = 0; i < own.size() && !must_be_done(stage.steps[i]); ++i) {
            if (const auto* config = std::get_if<Pinned<ConfigStep>>(&stage.steps[i].action)) {
                // A label, such as the commit's, must not make the steps after it run again.
                const ConfigEdit& edit = config->step.edit;
                if (!edit.env.empty() || edit.user || edit.workdir) {
                    key = Digest::of(key.str() + compact_json({edit.env, edit.user, edit.workdir}));
                }
            } else {
                own[i] = key = Digest::of(key.str() + describe_step(stage.steps[i], ends, options));
            }
        }
        ends.push_back(key);
    }
    return keys;
}

}  // namespace graft
