#include "resolve/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recipe/checks/parsers.hpp"
#include "recipe/portable.hpp"
#include "resolve/inputs/inputs.hpp"
#include "resolve/pin_base.hpp"
#include "resolve/pin_steps.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Stands in a lock for a secret parameter, or for the user, password or query of a URL.
constexpr std::string_view kWithheld = " (secret withheld)";

std::string parameter_for_lock(const std::string& name, const std::string& parameter) {
    const std::string open =
        is_surely_secret(name, parameter) ? std::string(kMask) : without_secrets(parameter);
    return open == parameter ? open : open + std::string(kWithheld);
}

Step with_secret_parameters(Step step, const Parameters& parameters) {
    auto* run = std::get_if<RunStep>(&step.action);
    step.title = without_secrets_in(step.title);
    for (const auto& [name, value] : parameters) {
        if (is_surely_secret(name, value)) {
            step.title = replace_all(step.title, value, kMask);
        }
        if (run != nullptr && is_surely_secret(name, value)) {
            run->secret_parameters.emplace_back(name, value);
            run->text = replace_all(run->text, value, kMask);
        }
    }
    return step;
}

class Resolver final : SuiteFiles {
public:
    Resolver(const fs::path& directory, const ResolveOptions& options, Workspace& workspace)
        : options_(&options), sources_(directory, workspace, options.rules) {
        if (options.is_for_later) {
            sources_.hash_unversioned();
        }
        if (const auto& given = options.lock) {
            inputs_ = given->inputs;
            sources_.follow(*given);
            for (const auto& [name, input] : given->inputs) {
                offer_tree(name, input.kind, input.fields);
            }
        }
    }

    Suite expand_suite(const RecipeFile& file) {
        LookUps answers = look_ups(file);
        if (!file.outline(answers.parameters).checks_use_inputs) {
            answers = {.parameters = answers.parameters};  // so that no server is asked
        }
        Suite suite = file.expand_suite(answers, *this);
        const auto anchor = [&](std::vector<CheckMount>& mounts) {
            for (CheckMount& mount : mounts) {
                if (mount.kind == CheckMount::Kind::Git) {
                    mount.repository = sources_.git_url(mount.repository).str();
                }
            }
        };
        anchor(suite.container.mounts);
        for (Check& check : suite.checks) {
            anchor(check.mounts);
        }
        return suite;
    }

    PinnedRecipe resolve(const RecipeFile& file) {
        const Phase phase(sources_.workspace().reporter(), "Resolve");
        Recipe recipe = file.expand(look_ups(file));
        if (options_->amendments.recipe) {
            options_->amendments.recipe(recipe);
        }
        return pin(recipe);
    }

    PinnedRecipe pin(const Recipe& recipe) {
        const auto& given = options_->lock;
        if (given && given->request && given->request->recipe != fingerprint(recipe)) {
            throw stale_lock("its inputs, base, steps or config have changed");
        }
        PinnedRecipe pinned{
            .recipe = recipe, .lock = {.inputs = inputs_}, .rules = options_->rules};
        ResolveOptions options = *options_;
        options.own_paths.push_back(sources_.workspace().store().home());
        pin_base(options, sources_, pinned);

        PinnedStage own{.start = pinned.stages.size() - 1};
        std::vector<LockedStep>& locked = pinned.lock.steps;
        for (const Step& step : recipe.steps) {
            in_context(step.where, [&] {
                sources_.begin_step(given ? &entry_for(step, locked.size(), *given) : nullptr);
                own.steps.push_back(pin_step(with_secret_parameters(step, recipe.parameters),
                                             options.own_paths, sources_));
                locked.push_back(lock_of(own.steps.back()));
                if (given) {
                    require_as_locked(locked.back(), *sources_.locked_step());
                }
            });
        }
        pinned.stages.push_back(std::move(own));
        pinned.lock.request = request_of(recipe);
        return pinned;
    }

private:
    std::string read(const std::string& from) override {
        const auto [directory, path] = sources_.locate(from);
        return read_text_file(directory / path);
    }

    void warn(const std::string& message) override {
        sources_.workspace().reporter().warn(message);
    }

    LookUps look_ups(const RecipeFile& file) {
        const auto& given = options_->lock;
        return {.parameters = parameters_for(file, *options_),
                .input = [this](const Input& input) { return answer(input); },
                .stamps = given && given->request ? given->request->publish.stamps : Parameters()};
    }

    LockedInput ask(Input input) {
        if (const auto& amend = options_->amendments.input) {
            if (auto given = amend(input)) {
                return *std::move(given);
            }
        }
        return {.kind = std::string(input.key()), .fields = resolve_input(input, sources_)};
    }

    /// Resolves an input only once, so that the suite sees the same answer as the steps.
    InputFields answer(const Input& input) {
        if (!options_->lock && !inputs_.contains(input.name)) {
            inputs_[input.name] = in_context(fmt::format("{}: input '{}'", input.where, input.name),
                                             [&] { return ask(input); });
        }
        LockedInput& locked = inputs_[input.name];
        if (locked.kind != input.key()) {
            throw stale_lock(fmt::format("it has no {} input '{}'", input.key(), input.name));
        }
        // Steps get URLs whole, and the lock gets them without their secrets.
        InputFields fields = fields_for_steps(input, locked.fields);
        for (auto& [name, value] : locked.fields) {
            value = without_secrets(value);
        }
        offer_tree(input.name, locked.kind, fields);
        return fields;
    }

    void offer_tree(const std::string& name, const std::string& kind, const InputFields& fields) {
        if (kind == GitInput::kKey && fields.contains("url") && fields.contains("commit")) {
            sources_.add_tree(name, fields.at("url"), fields.at("commit"));
        }
    }

    static const LockedStep& entry_for(const Step& step, std::size_t position, const Lock& given) {
        if (position >= given.steps.size() || given.steps[position].kind != step.name()) {
            throw stale_lock("it has other steps");
        }
        return given.steps[position];
    }

    static void require_as_locked(const LockedStep& found, const LockedStep& given) {
        if (given.requirements && !found.requirements) {
            throw stale_lock("it was made with 'deps: true'");
        }
        const std::vector<Pin>& locked = given.pins;
        const auto [was, is] = std::ranges::mismatch(locked, found.pins);
        if (was != locked.end() || is != found.pins.end()) {
            throw Error::failed(
                "a source has changed since it was pinned: the lock has {}, and here is {}",
                was == locked.end() ? "nothing" : describe(*was),
                is == found.pins.end() ? "nothing" : describe(*is))
                .with_hint("restore it, or make a new lock with 'graft resolve -o'");
        }
    }

    /// `deps` is left out, since the steps' own entries tell what it changes.
    static Digest fingerprint(const Recipe& recipe) {
        std::vector<Step> steps = recipe.steps;
        for (Step& step : steps) {
            step.accepts_unmet = false;
            if (auto* wheel = std::get_if<WheelStep>(&step.action)) {
                wheel->needs.reset();
            }
        }
        std::string text = portable_recipe(public_name(recipe.base).value_or(""), steps);
        if (recipe.base) {
            text += recipe.base->selector.suffix();
        }
        for (const Input& input : recipe.inputs) {
            text += fmt::format("\n{} {} {}", input.name, input.key(), input.settings);
        }
        return Digest::of(text);
    }

    static LockedRequest request_of(const Recipe& recipe) {
        LockedRequest request{.name = recipe.name,
                              .recipe = fingerprint(recipe),
                              .publish = {.to = to_string(recipe.publish.to),
                                          .tags = recipe.publish.tags,
                                          .floating = recipe.publish.floating,
                                          .stamps = recipe.publish.stamps}};
        for (const auto& [name, value] : recipe.parameters) {
            request.parameters[name] = parameter_for_lock(name, value);
        }
        return request;
    }

    const ResolveOptions* options_;
    Sources sources_;
    std::map<std::string, LockedInput> inputs_;
};

}  // namespace

Parameters parameters_for(const RecipeFile& file, const ResolveOptions& options) {
    Parameters parameters = options.parameters;
    if (!options.lock || !options.lock->request) {
        return parameters;
    }
    const Parameters& locked = options.lock->request->parameters;
    for (const auto& [name, fallback] : file.defaults()) {
        const auto found = locked.find(name);
        if (found == locked.end()) {
            continue;
        }
        const std::string& value = found->second;
        const auto [given, is_unset] =
            parameters.try_emplace(name, value.ends_with(kWithheld) ? fallback : value);
        if (given->second == value || parameter_for_lock(name, given->second) == value) {
            continue;
        }
        if (is_unset) {
            throw Error::bad_input("the lock has only a part of '{}': {}", name, value)
                .with_hint("give it whole with --set {}=...", name);
        }
        throw Error::bad_input("--set {} contradicts the lock, where it is '{}'", name, value)
            .with_hint("leave it out, or make a new lock with 'graft resolve -o'");
    }
    return parameters;
}

InputFields fields_for_steps(const Input& input, InputFields locked) {
    if (const auto* git = std::get_if<GitInput>(&input.request)) {
        locked["url"] = git->url;
    } else if (const auto* download = std::get_if<UrlInput>(&input.request)) {
        locked["url"] = download->url;
    }
    return locked;
}

Suite resolve_suite(const RecipeFile& file, const ResolveOptions& options, Workspace& workspace) {
    return Resolver(file.directory(), options, workspace).expand_suite(file);
}

PinnedRecipe resolve_recipe(const RecipeFile& file, const ResolveOptions& options,
                            Workspace& workspace) {
    return Resolver(file.directory(), options, workspace).resolve(file);
}

ResolvedRecipe resolve_with_suite(const RecipeFile& file, const ResolveOptions& options,
                                  Workspace& workspace) {
    Resolver resolver(file.directory(), options, workspace);
    PinnedRecipe pinned = resolver.resolve(file);
    return {.pinned = std::move(pinned), .suite = resolver.expand_suite(file)};
}

PinnedRecipe pin_recipe(const Recipe& recipe, const ResolveOptions& options, Workspace& workspace) {
    return Resolver(recipe.directory, options, workspace).pin(recipe);
}

}  // namespace graft
