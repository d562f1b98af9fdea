#include "cli/flags/rerun_flags.hpp"

#include <algorithm>

#include "checks/masked_settings.hpp"
#include "cli/flags/build_flags.hpp"
#include "cli/flags/values.hpp"
#include "cli/help/mixups.hpp"
#include "report/history/history_file.hpp"
#include "support/json.hpp"

namespace graft {

namespace {

bool is_recipe_of(const RecipeRequest& recipe, const Results& night, const BuildRecord& record) {
    const auto is_declared = [&](const CheckResult& row) {
        return contains(recipe.outline.suite.checks, row.name, &Check::name);
    };
    return std::ranges::all_of(night.checks, is_declared) &&
           std::ranges::equal(recipe.outline.steps, record.lock.steps, {}, &Step::name,
                              &LockedStep::kind);
}

}  // namespace

std::optional<GivenRecipe> recipe_of_night(const Results& night, const RecipeFlags& flags,
                                           const fs::path& results, Reporter& reporter) {
    if (!flags.name.empty()) {
        const RecipeRequest named = flags.load(results);
        return GivenRecipe{.file = named.file, .options = named.options};
    }
    if (!night.record || !took_local_files(*night.record) || !path_exists(kDefaultRecipe)) {
        return std::nullopt;
    }
    try {
        const RecipeRequest found = flags.request_for(RecipeFile::load(kDefaultRecipe), results);
        if (is_recipe_of(found, night, *night.record)) {
            reporter.note("taking {} for the result's recipe; --recipe names another",
                          kDefaultRecipe);
            return GivenRecipe{.file = found.file, .options = found.options};
        }
    } catch (const Error&) {
        // Ignored: a file that nobody named, and that cannot be read, is not the night's recipe.
    }
    return std::nullopt;
}

RerunFlags::RerunFlags(CommandLine& line) : recipe(line), comparison(line), pull(line) {
    line.flag("--recipe RECIPE", "The night's recipe (default: what the result records of it)",
              recipe.name);
    line.flag("--against IMAGE", "The good image, in place of the history's last", against);
    line.flag("--repeat N", "How often to run each cell in each image (default: 3)",
              count_into(repeats, 1, 1000));
    declare_jobs(line, trials.jobs);
    declare_results(line, results);
    declare_build_options(line, trials.build);
    declare_laziness(line);
}

void RerunFlags::begin() {
    recipe.refuse_strays();
    if (!recipe.name.empty()) {
        request = recipe.load(results);
    }
}

History RerunFlags::earlier_nights(Reporter& reporter) const {
    return comparison.history.empty()
               ? comparison.earlier_nights(reporter)
               : load_history_if_present(comparison.history,
                                         "neither regressions nor the last good image are known",
                                         reporter);
}

Suite RerunFlags::outline_for(const Results& night) const {
    return request ? request->outline.suite
                   : Suite{.container = night.container, .checks = night.definitions()};
}

Suite RerunFlags::suite_for(const Results& night, Workspace& workspace) const {
    if (request) {
        return request->suite_for(night.record, workspace);
    }
    Suite suite = outline_for(night);
    for (const Check& check : suite.checks) {
        if (comparison.settings.expected.selects(check) && lacks_a_secret(check, suite.container)) {
            throw Error::bad_input(
                "the check '{}' was given a secret, which its result does not keep", check.label())
                .with_hint("name the recipe with --recipe, or pass the value through 'secrets'");
        }
    }
    // The tests that the night excused must not count as failures now.
    for (const CheckResult& row : night.checks) {
        for (const KnownBad& entry : row.known_bad) {
            if (!contains(suite.known_bad, compact_json(entry),
                          [](const KnownBad& each) { return compact_json(each); })) {
                suite.known_bad.push_back(entry);
            }
        }
    }
    return suite;
}

std::optional<NamedImage> RerunFlags::good_image(Workspace& workspace) const {
    if (against.empty()) {
        return std::nullopt;
    }
    const Location location = pull.locate(against, workspace);
    return NamedImage{.name = display_name(location.place), .image = workspace.find(location)};
}

TrialSettings RerunFlags::trials_in(const Sandbox& sandbox) const {
    TrialSettings settings = trials;
    settings.build.commands.sandbox = sandbox;
    settings.build.unpack = sandbox.tree_format();
    settings.own_paths = {results};
    return settings;
}

}  // namespace graft
