#include "build/replay.hpp"

#include <fmt/core.h>

#include "recipe/portable.hpp"
#include "resolve/pin_steps.hpp"
#include "resolve/resolve.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Error not_replayable(const Strings& sources) {
    return {ErrorKind::Failed,
            "it cannot be built again, since these were on the building host only: " +
                join(sources, "; "),
            "where they are, build the same recipe and compare the digests"};
}

Recipe replayable_recipe(const BuildRecord& record) {
    const Lock& lock = record.lock;
    if (lock.rules > kCurrentRules) {
        throw Error::failed("it was built by rules that this graft does not know")
            .with_hint("use a newer graft");
    }
    const std::string local_base = "the base " + lock.base.digest.value_or(Digest()).str();
    if (lock.dockerfile) {
        throw not_replayable({"its Dockerfile and context"});
    }
    if (lock.base.image == kLocalSource) {
        throw not_replayable({local_base});
    }
    Recipe recipe = RecipeFile(record.recipe, "graft.recipe").expand({});
    Strings local;
    if (recipe.base && !public_name(recipe.base)) {
        local.push_back(local_base);
    }
    for (std::size_t i = 0; i < recipe.steps.size(); ++i) {
        Step& step = recipe.steps[i];
        step.where = fmt::format("step {} ({})", i + 1, step.name());
        if (step.runs_a_command()) {
            throw Error::failed(
                "it cannot be built again to the same digest, since {} ran a command", step.where);
        }
        if (needs_the_host(step, lock)) {
            const auto pins = transformed(
                i < lock.steps.size() ? lock.steps[i].pins : std::vector<Pin>(), describe);
            local.push_back(fmt::format("{}: {}", step.where, list_briefly(pins)));
        }
    }
    if (!local.empty()) {
        throw not_replayable(local);
    }
    return recipe;
}

}  // namespace

bool can_replay(const BuildRecord& record) {
    try {
        replayable_recipe(record);
        return true;
    } catch (const Error&) {
        return false;
    }
}

Image replay(const BuildRecord& record, BuildOptions options, Workspace& workspace) {
    options.created = record.epoch;
    const Recipe recipe = replayable_recipe(record);
    try {
        return build_image(
                   pin_recipe(recipe, {.lock = record.lock, .rules = record.lock.rules}, workspace),
                   options, workspace)
            .image;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound && error.kind() != ErrorKind::Denied) {
            throw;
        }
        // S3 answers 403 for what it no longer has.
        throw Error::failed("an input is gone{}: {}",
                            error.kind() == ErrorKind::Denied ? " or out of reach" : "",
                            error.what())
            .with_hint(error.hint());
    }
}

}  // namespace graft
