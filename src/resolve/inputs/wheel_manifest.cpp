#include <fmt/core.h>

#include "resolve/inputs/github_run.hpp"
#include "resolve/inputs/inputs.hpp"
#include "support/http/retry.hpp"
#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct WheelManifest {
    std::string commit;
    /// When the wheel was built.
    UnixTime timestamp = 0;
    PinnedUrl wheel;
};

Error unusable(std::string problem) {
    return {ErrorKind::NotFound, std::move(problem), "check 'url', 'branch' and 'python'"};
}

std::string fetch_text(const Url& url, Workspace& workspace) {
    // The query and the header each get past one kind of cache.
    const HttpRequest request{.url = url.with_query("ts", std::to_string(now())),
                              .headers = {{"Cache-Control", "no-cache"}}};
    return with_retries(workspace.reporter(), [&] {
        const HttpResponse response = workspace.http().send(request);
        if (!response.ok()) {
            throw status_error(response, {}, "check 'url'; not every commit has a wheel");
        }
        return decode_text_file(read_all(*response.body, kMiB));
    });
}

Url wheel_for(const std::string& python, const Json& manifest, const Url& location) {
    auto text =
        optional_member<std::string>(member(member(manifest, "wheels"), python), "wheel_url");
    if (text.empty()) {
        text = optional_member<std::string>(manifest, "wheel_url");
    }
    Url url = location.resolve(text).with_escaped_path();
    const std::string name = url.file_name();
    const bool fits = contains(name, fmt::format("-{}-", python)) || contains(name, "py3-none-");
    if (!name.ends_with(".whl") || !fits) {
        throw unusable(fmt::format("it has no wheel for {}", python));
    }
    return url;
}

/// `commit` is a full id, or empty for the branch's newest.
WheelManifest read_manifest(const WheelManifestInput& input, const std::string& commit,
                            Sources& sources) {
    const Url newest = Url::parse(input.url);
    const Url url = commit.empty()
                        ? newest
                        : newest.resolve(fmt::format("../commits/{}/{}", commit,
                                                     percent_encode(newest.file_name())));
    const std::string text = fetch_text(url, sources.workspace());
    return in_context(url.redacted(), [&] {
        return decode_json(text, "it", ErrorKind::Damaged, [&](const Json& json) {
            const auto branch = json.at("branch").get<std::string>();
            const auto built = json.at("commit").get<std::string>();
            const auto timestamp = parse_rfc3339(json.at("timestamp").get<std::string>());
            if (!timestamp || !is_commit_id(built)) {
                throw unusable("its 'timestamp' or its 'commit' is not valid");
            }
            if (commit.empty() ? branch != input.branch : built != commit) {
                throw unusable(
                    fmt::format("it is for {} of the branch {}", short_commit(built), branch));
            }
            return WheelManifest{.commit = built,
                                 .timestamp = *timestamp,
                                 .wheel = sources.pin(wheel_for(input.python, json, url))};
        });
    });
}

std::string full_commit(const WheelManifestInput& input, Workspace& workspace) {
    if (input.commit.empty() || is_commit_id(to_lower(input.commit))) {
        return to_lower(input.commit);
    }
    if (!input.fallback) {
        throw Error::bad_input("'{}' is not a full commit id", input.commit)
            .with_hint("give all 40 digits, or add a 'fallback', whose repository can expand it");
    }
    return GitHubRepository(input.fallback->repo, workspace).commit_id(input.commit);
}

InputFields from_manifest(const WheelManifest& manifest, UnixTime committed) {
    return with_commit({{"artifact", manifest.wheel.url.str()}, {"source", "manifest"}},
                       manifest.commit, committed);
}

/// The newest run with a wheel, if that makes the manifest stale.
std::optional<RunWithArtifact> newer_run(const WheelManifest& manifest, const GitHubRunInput& runs,
                                         Workspace& workspace) {
    try {
        RunWithArtifact found = find_run_with_artifact(runs, workspace);
        if (found.run.commit != manifest.commit && manifest.timestamp < found.run.created) {
            workspace.reporter().note(
                "the manifest is stale: it has {}, and run {} has since built {}",
                short_commit(manifest.commit), found.run.id, short_commit(found.run.commit));
            return found;
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound) {
            throw;
        }
        workspace.reporter().warn("cannot tell whether the manifest is stale: {}", error.what());
    }
    return std::nullopt;
}

}  // namespace

InputFields resolve_kind(const WheelManifestInput& input, Sources& sources) {
    Workspace& workspace = sources.workspace();
    const std::string commit = full_commit(input, workspace);
    if (!input.fallback) {
        const WheelManifest manifest = read_manifest(input, commit, sources);
        return from_manifest(manifest, manifest.timestamp);
    }
    GitHubRunInput runs = *input.fallback;
    runs.commit = commit;
    const auto from_run = [&](const RunWithArtifact& found) {
        InputFields fields = take_artifact(found, runs.repo, sources);
        fields["source"] = "run";
        return fields;
    };

    std::optional<WheelManifest> manifest;
    try {
        manifest = read_manifest(input, commit, sources);
    } catch (const Error& error) {
        const std::string problem = error.what();
        workspace.reporter().warn("looking for a workflow artifact instead: {}", problem);
        return from_run(in_context(fmt::format("the manifest will not do ({})", problem),
                                   [&] { return find_run_with_artifact(runs, workspace); }));
    }
    if (const auto newer = commit.empty() ? newer_run(*manifest, runs, workspace) : std::nullopt) {
        return from_run(*newer);
    }
    return from_manifest(*manifest,
                         GitHubRepository(runs.repo, workspace).commit_time(manifest->commit));
}

}  // namespace graft
