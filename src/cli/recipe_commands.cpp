// The commands that show a recipe, as it is written or as it resolves.

#include <fmt/core.h>

#include "cli/inputs.hpp"
#include "recipe/shipped.hpp"
#include "support/json.hpp"

namespace graft {
namespace {

void add_dockerfile_rows(const PinnedRecipe& pinned, const LockedDockerfile& locked, Rows& rows) {
    for (const LockedBase& image : locked.images) {
        rows.push_back({"image", image.image});
    }
    for (const PinnedStage& stage : std::span(pinned.stages).first(pinned.stages.size() - 1)) {
        if (const auto* parent = std::get_if<std::size_t>(&stage.start)) {
            rows.push_back(
                {"stage", fmt::format("{}, from {}", stage.name, pinned.stages[*parent].name)});
        }
        for (const PinnedStep& each : stage.steps) {
            if (each.step.count_layers() > 0) {
                rows.push_back({each.step.kind, each.step.where});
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
        const auto& [kind, pins] = lock.steps[i];
        for (const Pin& pin : pins) {
            rows.push_back({kind, describe(pin)});
        }
        if (pins.empty()) {
            rows.push_back({kind, steps[i].step.where});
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

ExitStatus resolve_command(const Arguments& arguments, Console& console) {
    RecipeRequest request = recipe_from(arguments);
    if (std::error_code absent; fs::equivalent(arguments.lock_output, arguments.recipe, absent)) {
        throw Error(ErrorKind::BadInput, "-o names the recipe itself",
                    "name a new file, such as recipe.lock.json");
    }
    request.options.is_for_later = !arguments.lock_output.empty() || arguments.json;
    Workspace workspace(Store::default_home(), console);
    const PinnedRecipe pinned = resolve_recipe(request.file, request.options, workspace);
    request.options.lock = pinned.lock;
    const Suite suite = resolve_suite(request.file, request.options, workspace);
    if (const fs::path file = arguments.lock_output; !file.empty()) {
        in_context("writing the lock", [&] {
            replace_file(fs::absolute(file), pinned.lock.pretty(), Durability::Synced);
        });
    }
    console.result(arguments.json ? pinned.lock.pretty()
                                  : format_table(plan_as_rows(pinned, suite)));
    return ExitStatus::Done;
}

ExitStatus recipes_command(const Arguments& arguments, Console& console) {
    const auto as_json = [](const ShippedRecipe& recipe) {
        return Json{{"name", recipe.name},
                    {"summary", recipe.summary()},
                    {"params", RecipeFile(recipe.text, recipe.name).defaults()},
                    {"text", recipe.text}};
    };
    if (!arguments.recipe.empty()) {
        const ShippedRecipe& recipe = shipped_recipe(arguments.recipe);
        console.result(arguments.json ? pretty_json(as_json(recipe)) : std::string(recipe.text));
        return ExitStatus::Done;
    }
    Json list = Json::array();
    Rows rows;
    for (const ShippedRecipe& recipe : shipped_recipes()) {
        list.push_back(as_json(recipe));
        rows.push_back({std::string(recipe.name), std::string(recipe.summary())});
    }
    console.result(arguments.json ? pretty_json(list) : format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
