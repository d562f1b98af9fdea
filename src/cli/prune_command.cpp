#include <fmt/core.h>

#include <algorithm>

#include "cli/inputs.hpp"
#include "publish/prune/carry_out.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

RepositoryName repository_from(const Arguments& arguments) {
    const Location location = Location::parse(arguments.image);
    const auto* remote = std::get_if<InRegistry>(&location.place);
    if (remote == nullptr || !location.selector.empty()) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("'{}' is not a repository in a registry", arguments.image),
                    "leave out any tag, and choose tags with --match; 'rmi' removes local images");
    }
    return remote->name;
}

RetentionPolicy retention_policy_from(const Arguments& arguments) {
    if (arguments.patterns.empty() || (arguments.keep.empty() && arguments.older_than.empty())) {
        throw Error(ErrorKind::BadInput, "prune needs --match, and --keep or --older-than or both",
                    "for example: --match 'nightly-*' --keep 10 --older-than 30d");
    }
    RetentionPolicy policy{.patterns = arguments.patterns, .by_created = arguments.by_created};
    const auto keep = parse_unsigned(arguments.keep.empty() ? "0" : arguments.keep);
    if (!keep) {
        throw Error(ErrorKind::BadInput,
                    fmt::format("--keep: '{}' is not a number of tags", arguments.keep));
    }
    policy.keep = *keep;
    if (!arguments.older_than.empty()) {
        policy.older_than = age_from(arguments.older_than);
    }
    return policy;
}

Json plan_as_json(const PrunePlan& plan) {
    Json json = {{"tags", Json::array()}, {"manifests", Json::array()}};
    for (const PlannedTag& tag : plan.tags) {
        json["tags"].push_back({{"tag", tag.name},
                                {"digest", tag.digest.str()},
                                {"date", tag.date ? Json(to_rfc3339(*tag.date / 1000)) : Json()},
                                {"action", tag.remove ? "remove" : "keep"},
                                {"reason", tag.reason}});
    }
    for (const Digest& digest : plan.manifests) {
        json["manifests"].push_back(digest.str());
    }
    return json;
}

Rows prune_plan_as_rows(const PrunePlan& plan) {
    Rows rows;
    for (const PlannedTag& tag : plan.tags) {
        rows.push_back({tag.remove ? "remove" : "keep", tag.name,
                        tag.date ? format_time(*tag.date / 1000, "%F") : "-", tag.reason});
    }
    for (const Digest& digest : plan.manifests) {
        rows.push_back({"delete", digest.str(), "-", "no kept tag needs this manifest"});
    }
    return rows;
}

}  // namespace

ExitStatus prune_command(const Arguments& arguments, Console& console) {
    const RepositoryName name = repository_from(arguments);
    const RetentionPolicy policy = retention_policy_from(arguments);
    Workspace workspace(Store::default_home(), console);
    std::unique_ptr<DockerHub> hub;
    if (name.registry == kDockerHub || !arguments.hub_api.empty()) {
        hub = std::make_unique<DockerHub>(
            Url::parse(arguments.hub_api.empty() ? kDockerHubApi : arguments.hub_api), name,
            workspace.http(), console);
    }

    const PrunePlan plan = plan_pruning(name, policy, hub.get(), workspace);
    if (!arguments.json) {
        console.result(format_table(prune_plan_as_rows(plan)));
    }
    if (arguments.yes) {
        carry_out(plan, name, hub.get(), workspace);
    }
    if (arguments.json) {
        Json json = plan_as_json(plan);
        json.update({{"repository", name.str()}, {"done", arguments.yes}});
        console.result(pretty_json(json));
    }
    if (!policy.by_created &&
        std::ranges::count(plan.tags, kAgeIsUnknown, &PlannedTag::reason) > 0) {
        console.note(
            "nothing says when some tags were pushed; --by-created dates those of other tools' images by their build");
    }
    const auto count = std::ranges::count(plan.tags, true, &PlannedTag::remove);
    const std::string summary =
        fmt::format("tags: {}, manifests: {}", count, plan.manifests.size());
    if (count == 0) {
        console.note("there is nothing to remove");
    } else {
        console.note((arguments.yes ? "removed " : "nothing was removed; --yes would remove ") +
                     summary);
    }
    return ExitStatus::Done;
}

}  // namespace graft
