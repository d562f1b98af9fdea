#include "triage/night_recipe.hpp"

#include <algorithm>

#include "build/replay.hpp"
#include "recipe/portable.hpp"

namespace graft {
namespace {

Error needs_the_recipe(std::string_view why) {
    return Error::not_found("the night cannot be built again without its recipe, since {}", why)
        .with_hint("name it with --recipe");
}

Error not_the_nights_recipe(std::string_view difference) {
    return Error::bad_input("the recipe is not the night's: {}", difference)
        .with_hint("name the recipe that the night used, with the same --set");
}

GivenRecipe carried_recipe(const BuildRecord& record) {
    if (took_local_files(record)) {
        throw needs_the_recipe("it took files from the building host");
    }
    if (contains(record.recipe, kInputTreePrefix)) {
        throw needs_the_recipe("it took files from an input's tree");
    }
    return {.file = RecipeFile(record.recipe, "graft.recipe")};
}

std::string locked_commit_of(const LockedStep& step) {
    const auto* git = step.pins.empty() ? nullptr : std::get_if<LockedCommit>(step.pins.data());
    return git != nullptr ? git->commit : "";
}

std::string locked_commit_of(const LockedInput& input) {
    return input.fields.contains("commit") ? input.fields.at("commit") : "";
}

std::string exchanged(const std::string& commit, const Exchange& exchange) {
    return exchange.commits.contains(commit) ? exchange.commits.at(commit) : commit;
}

/// Gives a step the night's choice of wheels, if pip would be asked the same about the same wheels.
void keep_chosen_wheels(const Lock& night, Lock& lock) {
    for (std::size_t i = 0; i < std::min(lock.steps.size(), night.steps.size()); ++i) {
        auto& open = lock.steps[i].requirements;
        const auto& chosen = night.steps[i].requirements;
        const auto names = [](const LockedStep& step) { return transformed(step.pins, describe); };
        if (open && chosen && open->question == chosen->question &&
            names(lock.steps[i]) == names(night.steps[i])) {
            open->wheels = chosen->wheels;
        }
    }
}

Image rebuild(const Results& results, const BuildRecord& record,
              const std::optional<GivenRecipe>& recipe, BuildOptions options,
              Workspace& workspace) {
    if (can_replay(record)) {
        return replay(record, options, workspace);
    }
    options.created = record.epoch;
    Image image = build_image(NightRecipe(record, {}, recipe).resolve({}, workspace).pinned,
                              options, workspace)
                      .image;
    if (const Strings changes =
            BuildChanges::between(record, BuildRecord::carried_by(image.config)).others();
        !changes.empty()) {
        throw Error::failed("{} cannot be built again, since {}", results.digest.brief(),
                            join(changes, "; "))
            .with_hint(
                "restore what the night had, with any uncommitted edits, or run this on the machine that built it");
    }
    return image;
}

}  // namespace

bool took_local_files(const BuildRecord& record) {
    return record.lock.dockerfile || contains(record.recipe, kLocalSource);
}

NightRecipe::NightRecipe(BuildRecord record, Suite suite, const std::optional<GivenRecipe>& given)
    : record_(std::move(record)),
      suite_(std::move(suite)),
      is_as_written_(given.has_value()),
      recipe_(given ? *given : carried_recipe(record_)) {
    const Lock& lock = record_.lock;
    recipe_.options.parameters = parameters_for(recipe_.file, recipe_.options);
    recipe_.options.lock.reset();
    recipe_.options.platform = lock.base.platform;
    recipe_.options.rules = std::min(lock.rules, kCurrentRules);
    find_commit_parameters();
    for (const auto& [name, commit] : commit_parameters_) {
        recipe_.options.parameters[name] = commit;
    }
    const auto answer = [&](const Input& input) {
        if (!lock.inputs.contains(input.name)) {
            throw not_the_nights_recipe(fmt::format("the night had no input '{}'", input.name));
        }
        return fields_for_steps(input, lock.inputs.at(input.name).fields);
    };
    expanded_ = recipe_.file.expand({.parameters = recipe_.options.parameters, .input = answer});
    if (!std::ranges::equal(expanded_.steps, lock.steps, {}, &Step::name, &LockedStep::kind)) {
        throw not_the_nights_recipe("it has other steps");
    }
}

void NightRecipe::find_commit_parameters() {
    const Lock& lock = record_.lock;
    for (const auto& [name, fallback] : recipe_.file.defaults()) {
        try {
            const auto [inputs, steps] = users_of(name, recipe_.file, recipe_.options.parameters);
            if (!inputs.empty() && lock.inputs.contains(inputs.front())) {
                commit_parameters_[name] = locked_commit_of(lock.inputs.at(inputs.front()));
            } else if (!steps.empty() && steps.front() < lock.steps.size()) {
                commit_parameters_[name] = locked_commit_of(lock.steps[steps.front()]);
            }
        } catch (const Error&) {
            // Ignored: a commit is no valid value for this parameter.
        }
    }
}

Upstream NightRecipe::upstream_of(const MovedSource& source) const {
    const auto is_git = [&](const std::string& name) {
        return record_.lock.inputs.at(name).kind == GitInput::kKey;
    };
    if (!is_as_written_ &&
        (source.users.steps.empty() || !std::ranges::all_of(source.users.inputs, is_git))) {
        throw needs_the_recipe("an input finds the files of each commit");
    }
    return Upstream::of(source.users, expanded_.inputs, expanded_.steps, expanded_.directory);
}

ResolvedRecipe NightRecipe::resolve(const Exchange& exchange, Workspace& workspace) const {
    ResolveOptions options = recipe_.options;
    for (const auto& [name, commit] : commit_parameters_) {
        options.parameters[name] = exchanged(commit, exchange);
    }
    options.amendments = {.input = [&](Input& input) { return amend_input(input, exchange); },
                          .recipe = [&](Recipe& recipe) { amend_recipe(recipe, exchange); }};
    Lock lock = resolve_recipe(recipe_.file, options, workspace).lock;
    keep_chosen_wheels(record_.lock, lock);
    options.lock = std::move(lock);
    ResolvedRecipe resolved = resolve_with_suite(recipe_.file, options, workspace);
    if (!is_as_written_) {
        resolved.suite = with_commits(suite_, exchange.commits);
    }
    return resolved;
}

std::optional<LockedInput> NightRecipe::amend_input(Input& input, const Exchange& exchange) const {
    const auto& inputs = record_.lock.inputs;
    const auto nights = find_by(expanded_.inputs, input.name, &Input::name);
    if (!nights) {
        return std::nullopt;
    }
    const LockedInput& locked = inputs.at(input.name);
    const std::string commit = locked_commit_of(locked);
    if (std::string* wanted = commit_field_of(input);
        wanted != nullptr && exchanged(commit, exchange) != commit) {
        *wanted = exchanged(commit, exchange);
        return std::nullopt;
    }
    return input.settings == nights->settings ? std::optional(locked) : std::nullopt;
}

void NightRecipe::amend_recipe(Recipe& recipe, const Exchange& exchange) const {
    if (recipe.base && expanded_.base &&
        (exchange.base || recipe.base->str() == expanded_.base->str())) {
        const LockedBase& base = exchange.base ? *exchange.base : record_.lock.base;
        if (base.digest && base.image != kLocalSource) {
            recipe.base = Location::parse(base.image);
        }
        recipe.base->selector.digest = base.digest;
    }
    for (std::size_t i = 0;
         i < recipe.steps.size() && recipe.steps.size() == expanded_.steps.size(); ++i) {
        auto* git = std::get_if<GitStep>(&recipe.steps[i].action);
        const auto* nights = std::get_if<GitStep>(&expanded_.steps[i].action);
        if (git != nullptr && nights != nullptr && git->url == nights->url &&
            git->ref == nights->ref) {
            git->ref = exchanged(locked_commit_of(record_.lock.steps[i]), exchange);
        }
    }
}

NamedImage image_of_results(const Results& results, const std::optional<GivenRecipe>& recipe,
                            const BuildOptions& options, Workspace& workspace) {
    const auto& record = results.record;
    try {
        return {.name = results.image_name,
                .image = workspace.find(Location::parse(results.image()))};
    } catch (const Error& error) {
        if (!record) {
            throw Error(
                error.kind(),
                fmt::format("{}, and the result has no lock to build it from", error.what()),
                "run this where the image is");
        }
        workspace.reporter().note("building it again, since {}", error.what());
    }
    const Image image = rebuild(results, *record, recipe, options, workspace);
    if (image.digest() != results.digest) {
        workspace.reporter().warn(
            "the same inputs gave {} in place of {}, as they can if a step runs a command",
            image.digest().brief(), results.digest.brief());
    }
    return {.name = results.image_name, .image = image};
}

}  // namespace graft
