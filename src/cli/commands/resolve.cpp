#include <fmt/core.h>

#include "build/build.hpp"
#include "cli/build_workspace.hpp"
#include "cli/commands.hpp"
#include "cli/flags/recipe_flags.hpp"

namespace graft {
namespace {

void add_dockerfile_rows(const PinnedRecipe& pinned, const LockedDockerfile& locked, Rows& rows) {
    for (const LockedBase& image : locked.images) {
        rows.push_back({"image", image.image});
    }
    for (const Pin& pin : locked.sources) {
        rows.push_back({"source", describe(pin)});
    }
    for (const PinnedStage& stage : std::span(pinned.stages).first(pinned.stages.size() - 1)) {
        if (const auto* parent = std::get_if<std::size_t>(&stage.start)) {
            rows.push_back(
                {"stage", fmt::format("{}, from {}", stage.name, pinned.stages[*parent].name)});
        }
        for (const PinnedStep& each : stage.steps) {
            if (each.step().count_layers() > 0) {
                rows.push_back({each.step().name(), each.where});
            }
        }
    }
}

Rows plan_as_rows(const PinnedRecipe& pinned, const Suite& suite) {
    const auto& [recipe, stages, lock, rules] = pinned;
    const std::vector<PinnedStep>& steps = pinned.steps();
    Rows rows;
    for (const auto& [name, input] : lock.inputs) {
        for (const auto& [field, value] : input.fields) {
            if (!value.empty()) {
                rows.push_back({"input", fmt::format("{}.{} = {}", name, field, value)});
            }
        }
    }
    rows.push_back({"base", lock.base.image});
    if (lock.dockerfile) {
        add_dockerfile_rows(pinned, *lock.dockerfile, rows);
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const auto& [kind, pins, requirements] = lock.steps[i];
        const LockedWheels wheels =
            requirements.value_or(LockedRequirements()).wheels.value_or(LockedWheels());
        for (const Pin& pin : pins) {
            rows.push_back({kind, describe(pin)});
        }
        for (const LockedWheel& wheel : wheels) {
            rows.push_back({kind, fmt::format("{} {}", wheel.url, wheel.digest.str())});
        }
        if (pins.empty() && wheels.empty()) {
            rows.push_back({kind, steps[i].where});
        }
    }
    for (const Check& check : suite.checks) {
        rows.push_back({"check", check.label()});
    }
    rows.push_back({"to", to_string(recipe.publish.to)});
    for (const std::string& tag : recipe.publish.tags) {
        rows.push_back({"tag", tag});
    }
    for (const std::string& tag : recipe.publish.floating) {
        rows.push_back({"floating", tag});
    }
    return rows;
}

}  // namespace

ExitStatus resolve_command(CommandLine& line, Console& console) {
    RecipeFlags recipe(line);
    std::string output;
    recipe.declare_operand(line);
    line.flag("-o,--output FILE", "Write the lock to this file", output);
    line.parse();
    RecipeRequest request = recipe.load();
    if (std::error_code absent; fs::equivalent(output, recipe.name, absent)) {
        throw Error::bad_input("-o names the recipe itself")
            .with_hint("name a new file, such as recipe.lock.json");
    }
    request.options.is_for_later = !output.empty() || console.wants_json();
    request.options.own_paths.emplace_back(output);
    // Only a lock is worth downloading a wheel to learn what it requires.
    RecipeOutline outline = request.outline;
    outline.suite = {};
    const bool chooses =
        !request.options.lock && std::ranges::any_of(outline.steps, [&](const Step& step) {
            return std::holds_alternative<PipStep>(step.action) ||
                   (request.options.is_for_later && step.requirements() != nullptr);
        });
    BuildWorkspace opened(chooses ? outline : RecipeOutline(), console);
    Workspace& workspace = opened.workspace();
    auto [pinned, suite] = resolve_with_suite(request.file, request.options, workspace);
    if (chooses) {
        BuildOptions build{.keeps_failures = true};
        opened.lend_sandbox(build.commands);
        pinned.lock = complete_lock(pinned, build, workspace);
    }
    const std::string lock = pinned.lock.pretty();
    if (!output.empty()) {
        in_context("writing the lock",
                   [&] { replace_file(fs::absolute(output), lock, Durability::Synced); });
    }
    console.result(console.wants_json() ? lock : format_table(plan_as_rows(pinned, suite)));
    return ExitStatus::Done;
}

}  // namespace graft
