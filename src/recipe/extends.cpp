#include "recipe/extends.hpp"

#include <algorithm>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "recipe/parameter_help.hpp"
#include "recipe/shipped.hpp"
#include "support/os/file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

bool is_same_file(const fs::path& one, const fs::path& other) {
    std::error_code ignored;  // a path that cannot be examined is reported when it is read
    return fs::equivalent(one, other, ignored);
}

void set_origin(YamlNode& node, const std::shared_ptr<const YamlOrigin>& origin) {
    node.origin = origin;
    for (YamlNode& child : node.children) {
        set_origin(child, origin);
    }
}

/// Returns the position of a key's node among a map's children, or else their number.
std::size_t position_of_key(const YamlNode& map, std::string_view key) {
    std::size_t position = 0;
    while (position < map.children.size() && map.children[position].text != key) {
        position += 2;
    }
    return position;
}

void append_items(YamlNode& list, const YamlNode& more) {
    const auto items_of = [](const YamlNode& node) {
        const bool is_single =
            node.kind == YamlNode::Kind::Scalar || node.kind == YamlNode::Kind::Map;
        return is_single ? std::vector{node} : node.children;
    };
    list.children = concatenated(items_of(list), items_of(more));
    list.kind = YamlNode::Kind::List;
}

/// `path` leads from the top of the recipe to both nodes, as in ".config.env".
void merge_nodes(YamlNode& parent, const YamlNode& child, const std::string& path,
                 const Scope& scope) {
    // Of two variables of one name the later wins, and it may extend the earlier.
    if (is_one_of(path, {".steps", ".checks", ".config.env", ".container.env"})) {
        append_items(parent, child);
        return;
    }
    const bool merges = parent.kind == YamlNode::Kind::Map &&
                        (child.kind == YamlNode::Kind::Map || child.kind == YamlNode::Kind::Null) &&
                        is_one_of(path, {"", ".params", ".inputs", ".config", ".config.labels",
                                         ".container", ".publish"});
    if (!merges) {
        parent = child;
        return;
    }
    const std::vector<Value> entries =
        Value(child, path, scope).entries();  // refuses repeated keys
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const std::size_t position = position_of_key(parent, entries[i].key());
        parent.children.resize(std::max(parent.children.size(), position + 2));
        parent.children[position] = child.children[2 * i];
        merge_nodes(parent.children[position + 1], child.children[(2 * i) + 1],
                    path + "." + entries[i].key(), scope);
    }
    parent.line = child.line;
    parent.origin = child.origin;
}

/// A recipe's steps start from its parent's finished image, as a Dockerfile's do. So the parent's
/// `config` becomes the last of its steps.
void move_config_into_steps(YamlNode& parent) {
    std::vector<YamlNode>& entries = parent.children;
    const auto config =
        entries.begin() + static_cast<std::ptrdiff_t>(position_of_key(parent, "config"));
    if (config == entries.end()) {
        return;
    }
    YamlNode step = config[1];
    step.kind = YamlNode::Kind::Map;
    step.children.assign(config, config + 2);
    YamlNode key = config[0];
    key.text = "steps";
    entries.erase(config, config + 2);
    const std::size_t steps = position_of_key(parent, "steps");
    entries.resize(std::max(entries.size(), steps + 2));
    entries[steps] = std::move(key);
    append_items(entries[steps + 1], step);
}

/// A parameter that neither the parent declares nor anything uses is a misspelt override.
void refuse_unused_parameters(const Value& own, const Value& parent) {
    const Fields inherited = parent.any_fields()["params"].any_fields();
    const Strings names = transformed<std::string>(inherited.all(), &Value::key);
    for (const Value& each : own.any_fields()["params"].entries()) {
        const std::string variable = "params." + each.key();
        if (!inherited.find(each.key()) && !own.mentions(variable) && !parent.mentions(variable)) {
            throw each
                .error("the extended recipe has no parameter '{}', and nothing uses it", each.key())
                .with_hint(names.empty() ? "remove it"
                                         : suggest(each.key(), {names.begin(), names.end()}));
        }
    }
}

RecipeDocument parent_document(std::string_view text, const YamlOrigin& origin) {
    RecipeDocument document{.root = parse_yaml(text, origin.file)};
    document.meanings = parameter_meanings(document.root, text);
    set_origin(document.root, std::make_shared<const YamlOrigin>(origin));
    return document;
}

/// Adds the parent to `chain`.
RecipeDocument read_parent(const Value& extends, std::vector<fs::path>& chain) {
    if (contains(extends.raw_text(), "${{")) {
        throw extends.error("'extends' cannot have a variable")
            .with_hint("name a shipped recipe or a .yaml file outright");
    }
    const std::string name = extends.nonempty_text();
    if (const std::string lower = to_lower(name);
        !lower.ends_with(".yaml") && !lower.ends_with(".yml")) {
        chain.emplace_back(name);
        return parent_document(extends.blamed([&] { return shipped_recipe(name).text; }),
                               {.file = name});
    }
    const fs::path file = chain.back().parent_path() / name;
    const bool is_cycle =
        std::ranges::any_of(chain, [&](const fs::path& each) { return is_same_file(each, file); });
    chain.push_back(file);
    if (is_cycle) {
        const Strings names = transformed(
            chain, [](const fs::path& each) { return each.lexically_normal().string(); });
        throw extends.error("the recipes extend each other in a cycle: {}", join(names, " -> "))
            .with_hint("remove one of the 'extends' keys");
    }
    if (!path_exists(file)) {
        throw extends.error("the recipe {} does not exist", file.lexically_normal().native())
            .with_hint("a path in 'extends' starts at the directory of the recipe that has it");
    }
    const bool is_beside =
        is_same_file(file.parent_path() / ".", chain.front().parent_path() / ".");
    const fs::path way = (fs::path(extends.directory()) / name).parent_path();
    return parent_document(
        extends.blamed([&] { return read_text_file(file); }),
        {.file = file.lexically_normal(), .directory = is_beside ? "" : way.string()});
}

/// `chain` has the files that lead here: the one that the user named first, and this one last.
RecipeDocument merged_with_parents(RecipeDocument document, std::vector<fs::path> chain) {
    const Scope scope{.file = chain.back()};
    const auto extends = top_level_of(Value(document.root, "the recipe", scope)).find("extends");
    if (!extends) {
        return document;
    }
    RecipeDocument parent = read_parent(*extends, chain);
    parent = merged_with_parents(std::move(parent), std::move(chain));

    const Value root(document.root, "the recipe", scope);
    refuse_unused_parameters(root, Value(parent.root, "the recipe", scope));
    if (!root.any_fields()["steps"].items().empty()) {
        move_config_into_steps(parent.root);
    }

    std::vector<YamlNode>& own = document.root.children;
    const auto key =
        own.begin() + static_cast<std::ptrdiff_t>(position_of_key(document.root, "extends"));
    own.erase(key, key + 2);
    merge_nodes(parent.root, document.root, "", scope);
    document.meanings.merge(parent.meanings);
    return {.root = std::move(parent.root), .meanings = std::move(document.meanings)};
}

}  // namespace

Fields top_level_of(const Value& root) {
    Fields fields = root.any_fields();
    const auto version = fields.find("graft");
    if (!version) {
        throw root.error("it has no 'graft' key, so it is not a recipe")
            .with_hint("a recipe starts with 'graft: 1'");
    }
    if (version->raw_text() != "1") {
        throw version->error("the recipe has format '{}'", version->raw_text())
            .with_hint("this graft reads 'graft: 1'; a later format needs a newer graft");
    }
    return fields;
}

RecipeDocument with_parents(RecipeDocument document, const fs::path& file) {
    return merged_with_parents(std::move(document), {file});
}

}  // namespace graft
