#include <algorithm>

#include "recipe/checks/parsers.hpp"
#include "recipe/host_paths.hpp"
#include "recipe/keys/keys.hpp"
#include "recipe/sections.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

Strings parse_tags(const Value& list) {
    Strings tags;
    for (const Value& entry : list.items()) {
        if (entry.is_map() && !keys::kTag.read(entry).enabled()) {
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

}  // namespace

Location parse_location(const Value& value, const fs::path& directory) {
    const std::string name = image_source(value);
    return value.blamed([&] { return Location::parse(name, directory); });
}

PublishSettings parse_publish(const Value& map, const Recipe& recipe, Suite& suite) {
    const Fields fields = keys::kPublish.read(map);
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

}  // namespace graft
