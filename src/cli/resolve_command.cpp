#include <fmt/core.h>

#include "cli/inputs.hpp"
#include "support/json.hpp"
#include "support/overloaded.hpp"
#include "support/text.hpp"
#include "upstream/lock.hpp"

namespace graft {
namespace {

constexpr int kLockFormat = 1;

/// One thing that was pinned, for programs and for people.
struct Pin {
    Json fields;
    std::string text;
};

Pin describe(const PinnedFile& file) {
    return {
        .fields = {{"file", file.name}, {"size", file.file.size()}, {"sha256", file.digest.hex()}},
        .text =
            fmt::format("{} ({}) {}", file.name, format_size(file.file.size()), file.digest.str())};
}

Pin describe(const PinnedUrl& pinned) {
    return {.fields = {{"url", pinned.url.redacted()},
                       {"size", pinned.size ? Json(*pinned.size) : Json()},
                       {"etag", pinned.etag}},
            .text = fmt::format("{} ({})", pinned.url.redacted(),
                                pinned.size ? format_size(*pinned.size) : "size unknown")};
}

std::vector<Pin> pins_of(const LockedStep& locked) {
    std::vector<Pin> pins;
    std::visit(
        Overloaded{[](std::monostate) {},
                   [&](const std::vector<Artifact>& artifacts) {
                       for (const Artifact& artifact : artifacts) {
                           pins.push_back(std::visit(
                               [](const auto& each) { return describe(each); }, artifact));
                       }
                   },
                   [&](const PinnedCommit& pinned) {
                       const auto& step = std::get<GitStep>(locked.step.action);
                       const std::string url =
                           pinned.url.is_local() ? step.url : pinned.url.redacted();
                       pins.push_back(
                           {.fields = {{"url", url}, {"ref", step.ref}, {"commit", pinned.commit}},
                            .text = fmt::format("{} {} {}", url, step.ref, pinned.commit)});
                   },
                   [&](const PinnedTree& tree) {
                       const std::string& from = std::get<CopyStep>(locked.step.action).tree.from;
                       const Digest digest = digest_of(tree.files);
                       pins.push_back({.fields = {{"tree", from}, {"sha256", digest.hex()}},
                                       .text = fmt::format("{} {}", from, digest.str())});
                   }},
        locked.pins);
    return pins;
}

std::string base_of(const Lock& lock) {
    if (!lock.base_location) {
        return "scratch";
    }
    Location pinned = *lock.base_location;
    pinned.selector.digest = lock.base.digest();
    return pinned.str();
}

Json lock_as_json(const Recipe& recipe, const Lock& lock) {
    Json steps = Json::array();
    for (const LockedStep& locked : lock.steps) {
        Json pins = Json::array();
        for (const Pin& pin : pins_of(locked)) {
            pins.push_back(pin.fields);
        }
        steps.push_back({{"step", locked.step.kind}, {"pins", pins}});
    }
    const PublishSettings& publish = recipe.publish;
    return {
        {"format", kLockFormat},
        {"name", recipe.name},
        {"base",
         {{"image", base_of(lock)},
          {"digest", lock.base_location ? Json(lock.base.digest().str()) : Json()},
          {"platform", lock.base.config.platform().str()}}},
        {"steps", steps},
        {"publish",
         {{"to", to_string(publish.to)}, {"tags", publish.tags}, {"floating", publish.floating}}}};
}

std::string lock_as_table(const Recipe& recipe, const Lock& lock) {
    std::vector<std::vector<std::string>> rows{{"base", base_of(lock)}};
    for (const LockedStep& locked : lock.steps) {
        const std::vector<Pin> pins = pins_of(locked);
        for (const Pin& pin : pins) {
            rows.push_back({locked.step.kind, pin.text});
        }
        if (pins.empty()) {
            rows.push_back({locked.step.kind, locked.step.where});
        }
    }
    for (const Check& check : recipe.checks) {
        rows.push_back({"check", check.name});
    }
    rows.push_back({"to", to_string(recipe.publish.to)});
    for (const std::string& tag : recipe.publish.tags) {
        rows.push_back({"tag", tag});
    }
    for (const std::string& tag : recipe.publish.floating) {
        rows.push_back({"floating", tag});
    }
    return format_table(rows);
}

}  // namespace

ExitStatus resolve_command(const Arguments& arguments, Console& console) {
    const Recipe recipe = recipe_from(arguments);
    Workspace workspace(Store::default_home(), console);
    const Lock lock = resolve_recipe(recipe, resolve_options_from(arguments), workspace);
    console.result(arguments.json ? pretty_json(lock_as_json(recipe, lock))
                                  : lock_as_table(recipe, lock));
    return ExitStatus::Done;
}

}  // namespace graft
