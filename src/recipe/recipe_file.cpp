#include "recipe/recipe_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "recipe/checks/parsers.hpp"
#include "recipe/sections.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The format is checked before the other keys, since a later format may have more keys.
Fields top_level(const Value& root) {
    const auto entries = root.entries();
    const auto version = std::ranges::find(entries, "graft", &Value::key);
    if (version == entries.end()) {
        throw root.error("it has no 'graft' key, so it is not a recipe")
            .with_hint("a recipe starts with 'graft: 1'");
    }
    if (version->raw_text() != "1") {
        throw version->error("the recipe has format '{}'", version->raw_text())
            .with_hint("this graft reads 'graft: 1'; a later format needs a newer graft");
    }
    return root.fields({"graft", "name", "params", "inputs", "base", "steps", "config", "container",
                        "checks", "known-bad", "publish"});
}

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
    const Fields fields = base.fields({"dockerfile", "context", "target", "args", "deps"});
    const std::string file = fields.require("dockerfile").nonempty_text();
    DockerfileBase parsed{
        .file = file,
        .context = fields["context"].text_or(
            contains(file, '/') ? std::string(cut_last(file, "/").before) + "/" : "."),
        .target = fields["target"].text(),
        .accepts_unmet = parse_deps(fields) == false};
    for (const auto& [name, value] : parse_env(fields["args"])) {
        if (!value.empty()) {  // so that an empty parameter leaves the Dockerfile's default
            parsed.arguments[name] = value;
        }
    }
    return parsed;
}

Location parse_location(const Value& value, const fs::path& directory) {
    return value.parsed([&](const std::string& name) { return Location::parse(name, directory); });
}

Strings parse_tags(const Value& list) {
    Strings tags;
    for (const Value& entry : list.items()) {
        if (entry.is_map() && !entry.fields({"tag", "if"}).enabled()) {
            continue;
        }
        const Value item = entry.is_map() ? entry.any_fields().require("tag") : entry;
        const std::string tag = item.text();
        if (!tag.empty() && !contains(tags, tag)) {
            item.parsed(require_valid_tag);
            tags.push_back(tag);
        }
    }
    return tags;
}

PublishSettings parse_publish(const Value& map, const Recipe& recipe, Suite& suite) {
    const Fields fields = map.fields({"to", "tags", "floating", "require-gpus"});
    suite.architectures = parse_architectures(fields["require-gpus"]);
    if (!suite.architectures.empty() && std::ranges::none_of(suite.checks, &Check::gate)) {
        throw fields["require-gpus"]
            .error("GPUs are required, but no check gates the tags")
            .with_hint("add one, such as {name: gpu, smoke: {}}");
    }
    for (Check& check : suite.checks) {
        if (check.audit && check.audit->architectures.empty()) {
            check.audit->architectures = filtered(suite.architectures, [](const std::string& each) {
                return each.starts_with("gfx");
            });
        }
    }
    PublishSettings publish{.to = InStore{RepositoryName::parse(recipe.name)},
                            .tags = parse_tags(fields["tags"]),
                            .floating = parse_tags(fields["floating"])};
    if (const Value to = fields["to"]; !to.text().empty()) {
        const Location location = parse_location(to, recipe.directory);
        if (!location.selector.empty()) {
            throw to.error("'to' names a repository, without a tag or digest")
                .with_hint("put tags under 'tags' or 'floating'");
        }
        publish.to = location.place;
    }
    for (const std::string& tag : publish.floating) {
        if (contains(publish.tags, tag)) {
            throw map.error("the tag '{}' is both fixed and floating", tag).with_hint("keep one");
        }
    }
    if (std::holds_alternative<InStore>(publish.to) && publish.tags.empty() &&
        publish.floating.empty()) {
        publish.floating = {"latest"};
    }
    return publish;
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
    return {read_text_file(file), file};
}

RecipeFile::RecipeFile(std::string_view text, fs::path file)
    : file_(std::move(file)), document_(parse_yaml(text, file_)) {}

fs::path RecipeFile::directory() const {
    return file_.has_parent_path() ? file_.parent_path() : ".";
}

Parameters RecipeFile::defaults() const {
    const Scope scope{.file = file_};
    return parse_parameters(top_level(Value(document_, "the recipe", scope))["params"]);
}

std::pair<Recipe, Suite> RecipeFile::parse(const LookUps& look_ups, SuiteFiles* files) const {
    Scope scope{.file = file_};
    const Fields fields = top_level(Value(document_, "the recipe", scope));
    Recipe recipe{.directory = directory(),
                  .parameters = overridden(defaults(), look_ups.parameters, file_)};
    declare("params.", recipe.parameters, scope);
    recipe.name = fields.find("name") ? fields["name"].parsed(RepositoryName::parse).familiar()
                                      : image_name_after(file_.stem().native());
    for (const Value& entry : fields["inputs"].entries()) {
        const Input& input = recipe.inputs.emplace_back(parse_input(entry));
        declare(fmt::format("inputs.{}.", input.name),
                look_ups.input ? look_ups.input(input) : placeholder_fields(input), scope);
    }
    if (const Value base = fields.require("base"); base.is_map()) {
        recipe.dockerfile = parse_dockerfile_base(base);
    } else if (base.text() != "scratch") {
        recipe.base = parse_location(base, recipe.directory);
    }
    recipe.steps = parse_steps(fields["steps"]);
    if (const auto config = fields.find("config")) {
        recipe.steps.push_back(parse_step(*config));
    }

    Suite suite =
        parse_suite(fields, {.scope = &scope, .directory = recipe.directory, .files = files});

    const UnixTime moment = now();
    Parameters stamps = look_ups.stamps;
    stamps.try_emplace("date", format_time(moment, "%Y%m%d"));
    stamps.try_emplace("time", format_time(moment, "%H%M"));
    declare("", stamps, scope);
    recipe.publish = parse_publish(fields["publish"], recipe, suite);
    std::erase_if(stamps, [&](const auto& stamp) { return !scope.used.contains(stamp.first); });
    recipe.publish.stamps = std::move(stamps);
    return {std::move(recipe), std::move(suite)};
}

RecipeOutline RecipeFile::outline(const Parameters& parameters) const {
    auto [recipe, suite] = parse({.parameters = parameters}, nullptr);
    const Scope scope{.file = file_};
    const Fields fields = top_level(Value(document_, "the recipe", scope));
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
