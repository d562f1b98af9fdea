#include "triage/build_changes.hpp"

#include <algorithm>
#include <ranges>

#include "recipe/portable.hpp"
#include "resolve/source_labels.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

const LockedCommit* checkout_of(const LockedStep& step) {
    return step.pins.empty() ? nullptr : std::get_if<LockedCommit>(step.pins.data());
}

/// Lists each commit of the lock with its users, and with no `before` yet.
std::vector<MovedSource> sources_of(const Lock& lock) {
    std::vector<MovedSource> sources;
    const auto users_of = [&](const std::string& commit, const std::string& url) -> CommitUsers& {
        if (!contains(sources, commit, &MovedSource::after)) {
            sources.push_back({.after = commit, .url = url == kLocalSource ? "" : url});
        }
        return std::ranges::find(sources, commit, &MovedSource::after)->users;
    };
    for (std::size_t i = 0; i < lock.steps.size(); ++i) {
        if (const LockedCommit* git = checkout_of(lock.steps[i])) {
            users_of(git->commit, git->url).steps.push_back(i);
        }
    }
    for (auto [name, input] : lock.inputs) {
        if (!input.fields["commit"].empty()) {
            users_of(input.fields["commit"], input.fields["url"]).inputs.push_back(name);
        }
    }
    return sources;
}

/// Two builds' sources are one if an input of one name has both, or else a step of one URL.
std::string earlier_commit_of(const MovedSource& source, const std::vector<MovedSource>& earlier) {
    const auto likeness = [&](const MovedSource& other) {
        const auto shares = [](const auto& some, const auto& others) {
            return std::ranges::find_first_of(some, others) != some.end();
        };
        const bool has_same_url = other.url == source.url && !other.users.steps.empty();
        return std::tuple(shares(source.users.inputs, other.users.inputs),
                          has_same_url && shares(source.users.steps, other.users.steps),
                          has_same_url && !source.url.empty());
    };
    const auto best = std::ranges::max_element(earlier, {}, likeness);
    return best == earlier.end() || likeness(*best) == std::tuple(false, false, false)
               ? ""
               : best->after;
}

/// Maps each name to what tells its versions apart.
using NamedVersions = std::map<std::string, std::string>;

NamedVersions packages_of(const Lock& lock) {
    NamedVersions packages;
    for (const LockedStep& step : lock.steps) {
        for (const LockedWheel& wheel :
             step.requirements.value_or(LockedRequirements()).wheels.value_or(LockedWheels())) {
            const std::string file = percent_decode(cut_last(wheel.url, "/").after);
            const Cut name = cut(file, "-");
            packages[to_lower(name.before)] = cut(name.after, "-").before;
        }
    }
    return packages;
}

/// A download that has not been fetched yet is known by its address and its ETag.
bool is_same_pin(const Pin& one, const Pin& other) {
    const auto* first = std::get_if<LockedUrl>(&one);
    const auto* second = std::get_if<LockedUrl>(&other);
    if (first != nullptr && second != nullptr) {
        return first->digest && second->digest
                   ? first->digest == second->digest
                   : first->url == second->url && first->etag == second->etag;
    }
    const auto* checkout = std::get_if<LockedCommit>(&one);
    const auto* later = std::get_if<LockedCommit>(&other);
    return checkout != nullptr && later != nullptr ? checkout->edits == later->edits : one == other;
}

/// A step's settings, without those that its pins stand for.
Json settings_of_step(Json step) {
    for (Json& settings : step) {
        for (const char* key : {"from", "ref", "sha256", "url"}) {
            if (settings.is_object()) {
                settings.erase(key);
            }
        }
    }
    return step;
}

void add_dockerfile_changes(const Lock& earlier, const Lock& later, BuildChanges& changes) {
    const LockedDockerfile before = earlier.dockerfile.value_or(LockedDockerfile());
    const LockedDockerfile after = later.dockerfile.value_or(LockedDockerfile());
    if (before.plan != after.plan) {
        changes.steps.emplace_back("the Dockerfile or a file that it copies");
    }
    for (const LockedBase& image : after.images) {
        if (image.digest != later.base.digest &&
            !contains(before.images, image.digest, &LockedBase::digest)) {
            changes.files.push_back(image.image);
        }
    }
    if (!std::ranges::equal(before.sources, after.sources, is_same_pin)) {
        changes.files.push_back(list_briefly(transformed(after.sources, describe)));
    }
}

void add_step_changes(const BuildRecord& earlier, const BuildRecord& later, BuildChanges& changes) {
    const std::vector<LockedStep>& steps = later.lock.steps;
    if (!std::ranges::equal(earlier.lock.steps, steps, {}, &LockedStep::kind, &LockedStep::kind)) {
        changes.steps.emplace_back("the list of steps");
        return;
    }
    Json before = member(parse_json(earlier.recipe), "steps");
    Json after = member(parse_json(later.recipe), "steps");
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const std::vector<Pin>& pins = steps[i].pins;
        const bool has_same_pins =
            std::ranges::equal(earlier.lock.steps[i].pins, pins, is_same_pin);
        if (!has_same_pins && is_one_of(steps[i].kind, {"wheel", "unpack"})) {
            changes.files.push_back(list_briefly(transformed(pins, describe)));
        } else if (!has_same_pins || settings_of_step(before[i]) != settings_of_step(after[i])) {
            changes.steps.push_back(fmt::format("step {} ({})", i + 1, steps[i].kind));
        }
    }
}

}  // namespace

BuildChanges BuildChanges::between(const BuildRecord& earlier, const BuildRecord& later) {
    BuildChanges changes;
    const std::vector<MovedSource> earlier_sources = sources_of(earlier.lock);
    for (MovedSource& source : sources_of(later.lock)) {
        source.before = earlier_commit_of(source, earlier_sources);
        if (!source.before.empty() && source.before != source.after) {
            changes.sources.push_back(std::move(source));
        }
    }
    if (earlier.lock.base.digest != later.lock.base.digest) {
        changes.base =
            fmt::format("the base {} went from {} to {}", cut(later.lock.base.image, "@").before,
                        earlier.lock.base.digest.value_or(Digest()).brief(),
                        later.lock.base.digest.value_or(Digest()).brief());
    }
    NamedVersions before = packages_of(earlier.lock);
    for (const auto& [name, version] : packages_of(later.lock)) {
        if (before[name] != version) {
            changes.packages.push_back(
                before[name].empty()
                    ? fmt::format("{} {} is new", name, version)
                    : fmt::format("{} went from {} to {}", name, before[name], version));
        }
    }
    add_dockerfile_changes(earlier.lock, later.lock, changes);
    add_step_changes(earlier, later, changes);
    return changes;
}

Strings BuildChanges::others() const {
    const auto as_change = [](const std::string& what) { return what + " changed"; };
    return concatenated(concatenated(base.empty() ? Strings() : Strings{base}, packages),
                        transformed(concatenated(files, steps), as_change));
}

Suite with_commits(Suite suite, const CommitMap& commits) {
    const auto in_text = [&](std::string& text) {
        for (const auto& [from, to] : commits) {
            text = replace_all(replace_all(text, from, to), short_commit(from), short_commit(to));
        }
    };
    const auto in_env = [&](EnvList& env) {
        std::ranges::for_each(std::views::values(env), in_text);
    };
    const auto in_mounts = [&](std::vector<CheckMount>& mounts) {
        std::ranges::for_each(mounts, in_text, &CheckMount::commit);
    };
    const auto in_command = [&](CheckCommand& command) {
        std::ranges::for_each(command.arguments, in_text);
        in_env(command.env);
    };
    in_env(suite.container.env);
    in_mounts(suite.container.mounts);
    for (Check& check : suite.checks) {
        in_env(check.env);
        in_mounts(check.mounts);
        in_command(check.run);
        std::ranges::for_each(check.setup, in_command);
        std::ranges::for_each(check.teardown, in_command);
    }
    return suite;
}

std::optional<MovedSource> main_source_of(const BuildRecord& record, const std::string& before) {
    auto source =
        find_by(sources_of(record.lock), main_commit(record.lock).commit, &MovedSource::after);
    if (!source || !is_commit_id(before) || before == source->after) {
        return std::nullopt;
    }
    source->before = before;
    return source;
}

}  // namespace graft
