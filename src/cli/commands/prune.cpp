
#include "cli/commands.hpp"
#include "cli/flags/values.hpp"
#include "publish/prune/plan.hpp"
#include "report/history/history_file.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::size_t parse_number_of_tags(const std::string& text) {
    if (const auto number = parse_unsigned(text)) {
        return *number;
    }
    throw Error::bad_input("'{}' is not a number of tags", text);
}

Json plan_as_json(const PrunePlan& plan) {
    Json json = {{"tags", Json::array()}, {"manifests", plan.manifests}};
    for (const PlannedTag& tag : plan.tags) {
        json["tags"].push_back({{"tag", tag.name},
                                {"digest", tag.digest},
                                {"date", tag.date ? Json(to_rfc3339(*tag.date / 1000)) : Json()},
                                {"action", tag.remove ? "remove" : "keep"},
                                {"reason", tag.reason}});
    }
    return json;
}

Rows prune_plan_as_rows(const PrunePlan& plan) {
    Rows rows;
    for (const PlannedTag& tag : plan.tags) {
        if (!is_bookkeeping(tag.name)) {
            rows.push_back({tag.remove ? "remove" : "keep", tag.name,
                            tag.date ? format_time(*tag.date / 1000, "%F") : "-", tag.reason});
        }
    }
    if (!plan.manifests.empty()) {
        rows.push_back({"delete", fmt::format("{} manifests", plan.manifests.size()), "-",
                        "no kept tag needs them; --json lists them, and their own tags"});
    }
    return rows;
}

}  // namespace

ExitStatus prune_command(CommandLine& line, Console& console) {
    std::string repository;
    RetentionPolicy policy;
    std::optional<std::size_t> keep;
    bool yes = false;
    std::string history;
    std::optional<Url> hub_api;
    line.operand("REPOSITORY", "A name without a tag", repository);
    line.flag("--match GLOB", "The tags that may go (repeatable; required)", policy.patterns);
    line.flag("--keep N", "Keep this many of the newest that match",
              into(keep, parse_number_of_tags));
    line.flag("--older-than AGE", "Keep those that are not this old, as in 14d",
              into(policy.older_than, parse_age));
    line.flag("--by-created", "Where a push has no date, go by when another tool built the image",
              policy.by_created);
    line.flag("--history FILE", "Keep the last good images of this history too", history);
    line.flag("-y,--yes", "Carry out the plan, and do not just show it", yes);
    line.flag("--hub-api URL",
              "Docker Hub's own API (default for docker.io: https://hub.docker.com)",
              into(hub_api, Url::parse));
    line.parse();
    const RepositoryName name = parse_repository(repository);
    if (policy.patterns.empty() || (!keep && !policy.older_than)) {
        throw Error::bad_input("prune needs --match, and --keep or --older-than or both")
            .with_hint("for example: --match 'nightly-*' --keep 10 --older-than 30d");
    }
    policy.keep = keep.value_or(0);
    for (const std::string& image :
         history.empty() ? std::set<std::string>() : load_history(history).last_good_images()) {
        policy.last_good.insert(Digest::try_parse(cut_last(image, "@").after).value_or(Digest()));
    }

    Workspace workspace(Store::default_home(), console);
    std::unique_ptr<DockerHub> hub;
    if (name.registry == kDockerHub || hub_api) {
        hub = std::make_unique<DockerHub>(hub_api.value_or(Url::parse(kDockerHubApi)), name,
                                          workspace.http(), console);
    }

    const PrunePlan plan = plan_pruning(name, policy, hub.get(), workspace);
    if (!console.wants_json()) {
        console.result(format_table(prune_plan_as_rows(plan)));
    }
    if (yes) {
        carry_out(plan, name, hub.get(), workspace);
    }
    if (console.wants_json()) {
        Json json = plan_as_json(plan);
        json.update({{"repository", name.str()}, {"done", yes}});
        console.result(pretty_json(json));
    }
    if (!policy.by_created && contains(plan.tags, kAgeIsUnknown, &PlannedTag::reason)) {
        console.note(
            "nothing says when some tags were pushed; --by-created dates those of other tools' images by their build");
    }
    const auto count = std::ranges::count(plan.tags, true, &PlannedTag::remove);
    if (count == 0) {
        console.note("there is nothing to remove");
    } else {
        console.note("{} tags: {}, manifests: {}",
                     yes ? "removed" : "nothing was removed; --yes would remove", count,
                     plan.manifests.size());
    }
    return ExitStatus::Done;
}

}  // namespace graft
