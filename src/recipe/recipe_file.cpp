#include "recipe/recipe_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "recipe/checks/parsers.hpp"
#include "recipe/extends.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "recipe/keys/unknown_keys.hpp"
#include "recipe/mistakes.hpp"
#include "recipe/parameter_help.hpp"
#include "recipe/sections.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Parameters parse_parameters(const Value& declared) {
    Parameters values;
    for (const Value& parameter : declared.entries()) {
        if (!is_word(parameter.key(), "_-")) {
            throw parameter.error("'{}' is not a parameter's name", parameter.key())
                .with_hint("use letters, digits, '_' and '-'");
        }
        values[parameter.key()] = parameter.text();
    }
    return values;
}

Parameters overridden(Parameters values, const Parameters& overrides, const fs::path& file) {
    const auto names = std::views::keys(values);
    for (const auto& [name, value] : overrides) {
        if (!values.contains(name)) {
            throw Error::bad_input("--set: {} has no parameter '{}'", file.native(), name)
                .with_hint(values.empty() ? "declare it under 'params'"
                                          : suggest(name, {names.begin(), names.end()}));
        }
        values[name] = value;
    }
    return values;
}

void declare(const std::string& prefix, const Parameters& values, Scope& scope) {
    for (const auto& [name, value] : values) {
        scope.names[prefix + name] = value;
    }
}

DockerfileBase parse_dockerfile_base(const Value& base) {
    const Fields fields = keys::kDockerfile.read(base);
    const std::string file = host_path(fields.require("dockerfile"));
    const std::string context = host_path(fields["context"], fields["context"].text());
    const std::string beside =
        contains(file, '/') ? std::string(cut_last(file, "/").before) + "/" : ".";
    DockerfileBase parsed{.file = file,
                          .context = context.empty() ? beside : context,
                          .target = fields["target"].text(),
                          .accepts_unmet = parse_deps(fields) == false};
    for (const auto& [name, value] : parse_env(fields["args"])) {
        if (!value.empty()) {  // so that an empty parameter leaves the Dockerfile's default
            parsed.arguments[name] = value;
        }
    }
    return parsed;
}

bool has_unknown_key(const Fields& recipe) {
    return std::ranges::any_of(
        recipe.all(), [](const Value& each) { return keys::kRecipe.find(each.key()) == nullptr; });
}

/// Keeps the variables that name a misspelt section from being reported too.
void excuse_missing_sections(const Fields& fields, Scope& scope) {
    for (const std::string section : {"params", "inputs"}) {
        if (!fields.find(section) && has_unknown_key(fields)) {
            scope.broken.push_back(section + ".");
        }
    }
}

Parameters declare_parameters(const Value& declared, const LookUps& look_ups, Scope& scope) {
    const Parameters values =
        overridden(parse_parameters(declared), look_ups.parameters, scope.file);
    for (const Value& each : declared.entries()) {
        if (!each.directory().empty() && !look_ups.parameters.contains(each.key())) {
            scope.from_elsewhere.insert("params." + each.key());
        }
    }
    declare("params.", values, scope);
    return values;
}

std::vector<Input> declare_inputs(const Value& map, const LookUps& look_ups, Scope& scope,
                                  Mistakes& mistakes) {
    std::vector<Value> entries;
    if (!mistakes.attempt(map, [&] { entries = map.entries(); })) {
        scope.broken.emplace_back("inputs.");
    }
    std::vector<Input> inputs;
    for (const Value& entry : entries) {
        const std::string prefix = fmt::format("inputs.{}.", entry.key());
        if (!mistakes.attempt(entry, [&] { inputs.push_back(parse_input(entry)); })) {
            scope.broken.push_back(prefix);
            continue;
        }
        // No server is asked on behalf of a recipe that will be refused.
        const bool asks = look_ups.input && mistakes.empty();
        declare(prefix, asks ? look_ups.input(inputs.back()) : placeholder_fields(inputs.back()),
                scope);
    }
    return inputs;
}

void parse_base(const Fields& fields, Recipe& recipe) {
    if (!fields.find("base") && has_unknown_key(fields)) {
        return;  // that key is probably the base, misspelt
    }
    if (const Value base = fields.require("base"); base.is_map()) {
        recipe.dockerfile = parse_dockerfile_base(base);
    } else if (base.text() != "scratch") {
        recipe.base = parse_location(base, recipe.directory);
    }
}

Parameters with_clock(Parameters stamps) {
    const UnixTime moment = now();
    stamps.try_emplace("date", format_time(moment, "%Y%m%d"));
    stamps.try_emplace("time", format_time(moment, "%H%M"));
    stamps.try_emplace("timestamp", format_time(moment, "%Y%m%d-%H%M%S"));
    return stamps;
}

}  // namespace

std::string image_name_after(std::string_view file) {
    std::string name;
    const std::string lower = to_lower(file);
    for (std::string_view rest = lower; !rest.empty();) {
        const std::string_view word = consume_word(rest, "");
        name.append(name.empty() || word.empty() ? "" : "-").append(word);
        rest.remove_prefix(word.empty() ? 1 : 0);
    }
    return name.empty() ? "image" : name;
}

RecipeFile RecipeFile::load(const fs::path& file) {
    RecipeFile recipe(read_text_file(file), file);
    RecipeDocument merged = with_parents(
        {.root = std::move(recipe.document_), .meanings = std::move(recipe.meanings_)}, file);
    recipe.document_ = std::move(merged.root);
    recipe.meanings_ = std::move(merged.meanings);
    return recipe;
}

RecipeFile::RecipeFile(std::string_view text, fs::path file)
    : file_(std::move(file)),
      document_(parse_yaml(text, file_)),
      meanings_(parameter_meanings(document_, text)) {}

fs::path RecipeFile::directory() const {
    return file_.has_parent_path() ? file_.parent_path() : ".";
}

Parameters RecipeFile::defaults() const {
    const Scope scope{.file = file_};
    return parse_parameters(top_level_of(Value(document_, "the recipe", scope))["params"]);
}

std::vector<DeclaredParameter> RecipeFile::parameters() const {
    const Scope scope{.file = file_};
    const Value declared = top_level_of(Value(document_, "the recipe", scope))["params"];
    return transformed(declared.entries(), [&](const Value& each) {
        const auto meaning = meanings_.find(each.key());
        return DeclaredParameter{.name = each.key(),
                                 .fallback = each.text(),
                                 .meaning = meaning == meanings_.end() ? "" : meaning->second};
    });
}

std::pair<Recipe, Suite> RecipeFile::parse(const LookUps& look_ups, SuiteFiles* files) const {
    Scope scope{.file = file_};
    const Value root(document_, "the recipe", scope);
    const Fields fields = top_level_of(root);
    if (const auto extends = fields.find("extends")) {
        throw extends->error("only a recipe in a file can have 'extends'");
    }
    Mistakes mistakes(file_);
    find_unknown_keys(root, mistakes);
    excuse_missing_sections(fields, scope);

    Recipe recipe{.name = image_name_after(file_.stem().native()), .directory = directory()};
    if (!mistakes.attempt(fields["params"], [&] {
            recipe.parameters = declare_parameters(fields["params"], look_ups, scope);
        })) {
        scope.broken.emplace_back("params.");
    }
    if (const auto name = fields.find("name")) {
        mistakes.attempt(*name,
                         [&] { recipe.name = name->parsed(RepositoryName::parse).familiar(); });
    }
    recipe.inputs = declare_inputs(fields["inputs"], look_ups, scope, mistakes);
    mistakes.attempt(fields["base"], [&] { parse_base(fields, recipe); });
    recipe.steps = parse_steps(fields["steps"], mistakes);
    if (const auto config = fields.find("config")) {
        mistakes.attempt(*config, [&] { recipe.steps.push_back(parse_step(*config)); });
    }
    Suite suite = parse_suite(
        fields, {.scope = &scope, .directory = recipe.directory, .files = files}, mistakes);

    Parameters stamps = with_clock(look_ups.stamps);
    declare("", stamps, scope);
    mistakes.attempt(fields["publish"],
                     [&] { recipe.publish = parse_publish(fields["publish"], recipe, suite); });
    mistakes.throw_if_any();
    std::erase_if(stamps, [&](const auto& stamp) { return !scope.used.contains(stamp.first); });
    recipe.publish.stamps = std::move(stamps);
    return {std::move(recipe), std::move(suite)};
}

RecipeOutline RecipeFile::outline(const Parameters& parameters) const {
    auto [recipe, suite] = parse({.parameters = parameters}, nullptr);
    const Scope scope{.file = file_};
    const Fields fields = top_level_of(Value(document_, "the recipe", scope));
    const auto uses_inputs = [&](const char* key) {
        return fields[key].mentions("inputs.") || fields[key].mentions(kInputTreePrefix);
    };
    return {.name = recipe.name,
            .parameters = recipe.parameters,
            .inputs = recipe.inputs,
            .steps = recipe.steps,
            .has_dockerfile = recipe.dockerfile.has_value(),
            .suite = std::move(suite),
            .publish = recipe.publish,
            .checks_use_inputs =
                uses_inputs("container") || uses_inputs("checks") || uses_inputs("known-bad")};
}

Recipe RecipeFile::expand(const LookUps& look_ups) const {
    return parse(look_ups, nullptr).first;
}

Suite RecipeFile::expand_suite(const LookUps& look_ups, SuiteFiles& files) const {
    return parse(look_ups, &files).second;
}

}  // namespace graft
