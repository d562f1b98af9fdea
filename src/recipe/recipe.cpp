#include "recipe/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recipe/sections.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Before any other key is judged: a later format may have more of them.
void require_known_format(const Value& root) {
    const auto entries = root.entries();
    const auto version = std::ranges::find(entries, "graft", &Value::key);
    if (version == entries.end()) {
        throw root.error("it has no 'graft' key, so it is not a recipe",
                         "a recipe starts with 'graft: 1'");
    }
    if (version->raw_text() != "1") {
        throw version->error(fmt::format("the recipe has format '{}'", version->raw_text()),
                             "this graft reads 'graft: 1'; a later format needs a newer graft");
    }
}

void declare_parameters(const Value& declared, const Parameters& overrides, Scope& scope) {
    const std::vector<Value> parameters = declared.entries();
    std::vector<std::string_view> names;
    Parameters values;
    for (const Value& parameter : parameters) {
        if (!is_word(parameter.key(), "_-")) {
            throw parameter.error(fmt::format("'{}' is not a parameter's name", parameter.key()),
                                  "use letters, digits, '_' and '-'");
        }
        names.emplace_back(parameter.key());
        values[parameter.key()] = parameter.text();
    }
    for (const auto& [name, value] : overrides) {
        if (!values.contains(name)) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("--set: {} has no parameter '{}'", scope.file, name),
                        names.empty() ? "declare it under 'params'" : suggest(name, names));
        }
        values[name] = value;
    }
    for (const auto& [name, value] : values) {
        scope.names["params." + name] = value;
    }
}

std::string parse_name(const Fields& fields, const fs::path& file) {
    if (const auto name = fields.find("name")) {
        return name->parsed(RepositoryName::parse).familiar();
    }
    std::string name;
    const std::string stem = to_lower(file.stem().native());
    for (std::string_view rest = stem; !rest.empty();) {
        const std::string_view word = consume_word(rest, "");
        name.append(name.empty() || word.empty() ? "" : "-").append(word);
        rest.remove_prefix(word.empty() ? 1 : 0);
    }
    return name.empty() ? "image" : name;
}

std::optional<Location> parse_base(const Value& base, const fs::path& directory) {
    if (base.is_map()) {
        throw base.error("a Dockerfile as the base is not supported yet", "name an image");
    }
    if (base.text() == "scratch") {
        return std::nullopt;
    }
    return base.parsed([&](const std::string& name) { return Location::parse(name, directory); });
}

std::vector<std::string> parse_tags(const Value& list) {
    std::vector<std::string> tags;
    for (const Value& item : list.items()) {
        const std::string tag = item.text();
        if (!tag.empty() && std::ranges::count(tags, tag) == 0) {
            item.parsed(require_valid_tag);
            tags.push_back(tag);
        }
    }
    return tags;
}

PublishSettings parse_publish(const Value& map, const Recipe& recipe) {
    const Fields fields = map.fields({"to", "tags", "floating"}, {"require-gpus"});
    PublishSettings publish{.to = InStore{RepositoryName::parse(recipe.name)},
                            .tags = parse_tags(fields["tags"]),
                            .floating = parse_tags(fields["floating"])};
    if (const auto to = fields.find("to")) {
        const Location location = to->parsed(
            [&](const std::string& name) { return Location::parse(name, recipe.directory); });
        if (!location.selector.empty()) {
            throw to->error("'to' names a repository, without a tag or digest",
                            "put tags under 'tags' or 'floating'");
        }
        publish.to = location.place;
    }
    for (const std::string& tag : publish.floating) {
        if (std::ranges::count(publish.tags, tag) > 0) {
            throw map.error(fmt::format("the tag '{}' is both fixed and floating", tag),
                            "keep one");
        }
    }
    if (std::holds_alternative<InStore>(publish.to) && publish.tags.empty() &&
        publish.floating.empty()) {
        publish.floating = {"latest"};
    }
    return publish;
}

}  // namespace

Recipe load_recipe(const fs::path& file, const Parameters& overrides, UnixTime now) {
    Scope scope{.file = file.string()};
    const YamlNode document = parse_yaml(read_text_file(file), scope.file);
    const Value root(document, "the recipe", scope);
    require_known_format(root);
    const Fields fields = root.fields(
        {"graft", "name", "params", "base", "steps", "config", "container", "checks", "publish"},
        {"inputs", "known-bad"});
    declare_parameters(fields["params"], overrides, scope);

    Recipe recipe{.name = parse_name(fields, file),
                  .directory = file.has_parent_path() ? file.parent_path() : "."};
    recipe.base = parse_base(fields.require("base"), recipe.directory);
    recipe.steps = parse_steps(fields["steps"]);
    if (const auto config = fields.find("config")) {
        recipe.steps.push_back(parse_step(*config));
    }
    recipe.container = parse_container(fields["container"]);
    recipe.checks = parse_checks(fields["checks"], fields["container"]);

    scope.names["date"] = format_time(now, "%Y%m%d");
    scope.names["time"] = format_time(now, "%H%M");
    recipe.publish = parse_publish(fields["publish"], recipe);
    return recipe;
}

}  // namespace graft
