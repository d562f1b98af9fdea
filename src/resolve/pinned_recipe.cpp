#include "resolve/pinned_recipe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recipe/portable.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string carried_image(const LockedBase& image) {
    if (!image.digest) {
        return image.image;
    }
    const auto name = public_name(Location::parse(image.image));
    return name ? fmt::format("{}@{}", *name, image.digest->str()) : std::string(kLocalSource);
}

std::string carried_base(const PinnedRecipe& pinned) {
    if (!pinned.recipe.base) {
        return "scratch";
    }
    const auto name = public_name(pinned.recipe.base);
    return name ? fmt::format("{}@{}", *name, pinned.base().digest().str())
                : std::string(kLocalSource);
}

std::string carried_git_url(const std::string& url) {
    const GitUrl parsed(url, "/");
    return parsed.is_local() ? std::string(kLocalSource) : parsed.redacted();
}

/// Replaces each secret by a digest, since a secret may be what tells two builds apart.
void withhold_secrets(RunStep& run) {
    const auto withhold = [](std::string& text, const std::string& secret) {
        text = replace_all(text, secret, fmt::format("{} {}", kMask, Digest::of(secret).brief()));
    };
    for (auto& [name, value] : run.env) {
        if (looks_secret(name, value)) {
            withhold(value, value);
        }
    }
    for (const auto& [parameter, secret] : run.secret_parameters) {
        for (std::string& argument : run.command) {
            withhold(argument, secret);
        }
        for (auto& [name, value] : run.env) {
            withhold(value, secret);
        }
    }
}

}  // namespace

Step PinnedStep::step() const {
    return {
        .where = where,
        .action = std::visit([](const auto& pinned) { return Step::Action(pinned.step); }, action),
        .instruction = instruction};
}

std::span<const Artifact> PinnedStep::artifacts() const {
    const auto artifacts_of =
        []<typename Kind>(const Pinned<Kind>& pinned) -> std::span<const Artifact> {
        if constexpr (std::same_as<typename Kind::Source, PinnedArtifacts>) {
            return pinned.source.artifacts;
        }
        return {};
    };
    return std::visit(artifacts_of, action);
}

bool PinnedStage::runs_commands() const {
    return std::ranges::any_of(steps,
                               [](const PinnedStep& each) { return each.step().runs_a_command(); });
}

std::size_t PinnedRecipe::root_of(std::size_t stage) const {
    const auto* parent = std::get_if<std::size_t>(&stages[stage].start);
    return parent != nullptr ? root_of(*parent) : stage;
}

bool PinnedRecipe::runs_commands() const {
    return std::ranges::any_of(stages, &PinnedStage::runs_commands);
}

std::string carried_recipe(const PinnedRecipe& pinned) {
    std::vector<Step> steps;
    for (const PinnedStep& each : pinned.steps()) {
        Step::Action& action = steps.emplace_back(each.step()).action;
        if (const auto* git = std::get_if<Pinned<GitStep>>(&each.action)) {
            GitStep carried = git->step;
            carried.url = carried_git_url(carried.url);
            carried.ref = git->source.commit;
            action = carried;
        } else if (auto* run = std::get_if<RunStep>(&action)) {
            withhold_secrets(*run);
        }
    }
    return portable_recipe(carried_base(pinned), steps);
}

Lock carried_lock(const PinnedRecipe& pinned) {
    Lock lock = pinned.lock;
    lock.request.reset();
    lock.rules = pinned.rules;
    lock.base.image = carried_base(pinned);
    if (lock.dockerfile) {
        for (LockedBase& image : lock.dockerfile->images) {
            image.image = carried_image(image);
        }
    }
    for (auto& [name, input] : lock.inputs) {
        if (input.kind == GitInput::kKey) {
            input.fields["url"] = carried_git_url(input.fields["url"]);
        }
    }
    for (LockedStep& step : lock.steps) {
        for (Pin& pin : step.pins) {
            if (auto* git = std::get_if<LockedCommit>(&pin)) {
                git->url = carried_git_url(git->url);
                git->ref = git->commit;
            } else if (auto* tree = std::get_if<LockedTree>(&pin)) {
                tree->from = portable_source(tree->from);
            }
        }
    }
    return lock;
}

}  // namespace graft
