#include "recipe/keys/schema.hpp"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "recipe/keys/keys.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// graft reads every scalar as text, whatever type YAML would give it.
Json any_scalar() {
    return {{"type", {"string", "number", "boolean", "null"}}};
}

/// A recipe's variable may stand for a value of any type, and an empty value often means the
/// default.
Json typed_scalar(const Json& exact, std::string_view spelled) {
    const Json as_text = {{"type", {"string", "null"}},
                          {"pattern", fmt::format(R"(^({})?$|\$\{{\{{)", spelled)}};
    return {{"anyOf", {exact, as_text}}};
}

Json with_type(std::string_view type) {
    return {{"type", type}};
}

/// With `if`, unlike `anyOf`, a validator can say which key is wrong.
Json by_condition(const Json& condition, const Json& then, const Json& otherwise) {
    return {{"if", condition}, {"then", then}, {"else", otherwise}};
}

Json list_or(const Json& item, const Json& otherwise) {
    return by_condition(with_type("array"), {{"items", item}}, otherwise);
}

Json one_or_more(const Json& item) {
    return list_or(item, item);
}

Json map_or(const Json& map, const Json& otherwise) {
    return by_condition(with_type("object"), map, otherwise);
}

Json any_names(const Json& value) {
    return {{"type", Json::array({"object", "null"})}, {"additionalProperties", value}};
}

struct DescribedForm {
    std::string words;
    Json schema;
};

class SchemaWriter {
public:
    Json write() && {
        Json schema = definition_of(keys::kRecipe);
        schema.update({{"$schema", "http://json-schema.org/draft-07/schema#"},
                       {"title", "graft recipe"},
                       {"type", "object"},
                       {"definitions", std::move(definitions_)}});
        return schema;
    }

private:
    Json definition_of(const KeySet& set) {
        Json definition = any_names(false);
        definition["title"] = set.title;
        for (const Key& key : set.keys) {
            auto [words, schema] = key.inner == nullptr ? plain_form(key) : form_with_map(key);
            schema.update({{"description", key.description}, {"$comment", words}});
            definition["properties"][std::string(key.name)] = std::move(schema);
        }
        if (!set.required.empty()) {
            definition["required"] = split_fields(set.required);
        }
        return definition;
    }

    Json reference_to(const KeySet& set) {
        const std::string name = replace_all(to_lower(set.title), " ", "-");
        if (!definitions_.contains(name)) {
            Json definition = definition_of(set);
            definitions_[name] = std::move(definition);
        }
        return {{"$ref", "#/definitions/" + name}};
    }

    Json word_list() { return one_or_more(map_or(reference_to(keys::kSplit), any_scalar())); }

    DescribedForm plain_form(const Key& key) {
        using enum KeyForm;
        const Json text_map = any_names(any_scalar());
        const Strings choices = split_fields(key.choices);
        switch (key.form) {
            case Flag:
                return {.words = "`true` or `false`",
                        .schema =
                            typed_scalar(with_type("boolean"), "true|True|TRUE|false|False|FALSE")};
            case Number:
                return {.words = "number",
                        .schema = typed_scalar(with_type("number"), "[-+.0-9eE]+")};
            case Choice:
                return {.words = fmt::format("`{}`", join(choices, "` or `")),
                        .schema = typed_scalar({{"enum", choices}}, "")};
            case Texts:
                return {.words = "list of text", .schema = one_or_more(any_scalar())};
            case Words:
                return {.words = "list of text", .schema = word_list()};
            case Command:
                return {.words = "shell text, or list of arguments",
                        .schema = list_or(word_list(), any_scalar())};
            case Env:
                return {.words = "map, or list of maps and `KEY=VALUE` lines",
                        .schema = one_or_more(map_or(text_map, any_scalar()))};
            case TextMap:
                return {.words = "map of names to text", .schema = text_map};
            case Filter:
                return {.words = "map of fields to globs", .schema = any_names(word_list())};
            case Filters:
                return {.words = "list of maps of fields to globs",
                        .schema = one_or_more(any_names(word_list()))};
            case TextOrRows:
                return {.words = "text, or list of rows",
                        .schema = list_or(text_map, any_scalar())};
            default:
                return {.words = "text", .schema = any_scalar()};
        }
    }

    DescribedForm form_with_map(const Key& key) {
        using enum KeyForm;
        const Json map = reference_to(*key.inner);
        switch (key.form) {
            case TextOrMap:
                return {.words = "text, or map", .schema = map_or(map, any_scalar())};
            case TextsOrMap:
                return {.words = "list of text, or map",
                        .schema = map_or(map, one_or_more(any_scalar()))};
            case RowsOrMap:
                return {.words = "list of rows, or map",
                        .schema = list_or(any_names(any_scalar()), map)};
            case Maps:
                return {.words = "list of maps", .schema = one_or_more(map)};
            case TextsOrMaps:
                return {.words = "list of text or maps",
                        .schema = one_or_more(map_or(map, any_scalar()))};
            case CommandsOrMaps:
                return {.words = "list of commands or maps",
                        .schema = one_or_more(map_or(map, word_list()))};
            case NamedMaps:
                return {.words = "map of names to maps", .schema = any_names(map)};
            case Steps:
                return {.words = "list of maps",
                        .schema = one_or_more(by_condition({{"required", Json::array({"run"})}},
                                                           reference_to(keys::kRunStep), map))};
            case MapsOrFile:
                return {.words = "list of maps, or map",
                        .schema = list_or(map, reference_to(keys::kKnownBadFile))};
            default:  // In draft 7, a description beside `$ref` would be ignored.
                return {.words = "map", .schema = {{"allOf", Json::array({map})}}};
        }
    }

    Json definitions_ = Json::object();
};

}  // namespace

Json recipe_schema() {
    return SchemaWriter().write();
}

}  // namespace graft
