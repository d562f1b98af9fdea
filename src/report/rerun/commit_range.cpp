#include <fmt/core.h>

#include "report/rerun/bisect.hpp"
#include "support/overloaded.hpp"
#include "upstream/github/repository.hpp"

namespace graft {
namespace {

/// A made-up commit, which shows where the recipe uses the parameter.
constexpr std::string_view kMarker = "b15ec7b15ec7b15ec7b15ec7b15ec7b15ec7b15e";

/// Where the commits can be listed. Both fields are empty if that is not known.
struct Upstream {
    std::string git_url;
    std::string github_name;
};

Upstream upstream_of(const Input& input) {
    const auto on_github = [](const std::string& commit, const std::string& name) {
        return Upstream{.github_name = commit == kMarker ? name : ""};
    };
    return std::visit(
        Overloaded{[](const GitInput& git) {
                       return Upstream{.git_url = git.ref == kMarker ? git.url : ""};
                   },
                   [&](const PytorchCiInput& ci) { return on_github(ci.commit, ci.repo); },
                   [&](const GitHubRunInput& run) { return on_github(run.commit, run.repo); },
                   [&](const WheelManifestInput& wheel) {
                       return on_github(wheel.commit, wheel.fallback ? wheel.fallback->repo : "");
                   },
                   [](const auto& /*other*/) { return Upstream(); }},
        input.request);
}

/// git is preferred, since it has no limit of requests.
Upstream find_upstream(const RecipeOutline& recipe) {
    Upstream found;
    for (const Input& input : recipe.inputs) {
        if (found.git_url.empty() && found.github_name.empty()) {
            found = upstream_of(input);
        }
    }
    for (const Step& step : recipe.steps) {
        const auto* git = std::get_if<GitStep>(&step.action);
        if (git != nullptr && (git->ref == kMarker ||
                               (!found.github_name.empty() &&
                                git->url.ends_with(fmt::format("/{}.git", found.github_name))))) {
            found.git_url = git->url;
        }
    }
    return found;
}

}  // namespace

Strings commits_in(const CommitRange& range, const RecipeFile& file, Parameters parameters,
                   Workspace& workspace) {
    if (!range.repository.empty()) {
        return list_commits(GitUrl(range.repository, "."), range.good, range.bad, workspace);
    }
    parameters[range.parameter] = kMarker;
    const auto [git_url, github_name] = find_upstream(file.outline(parameters));
    if (!git_url.empty()) {
        return list_commits(GitUrl(git_url, file.directory()), range.good, range.bad, workspace);
    }
    if (github_name.empty()) {
        throw Error::bad_input("no input or git step takes its commit from the parameter '{}'",
                               range.parameter)
            .with_hint("name another with --param, or the repository with --repo URL");
    }
    return GitHubRepository(github_name, workspace).commits(range.good, range.bad);
}

}  // namespace graft
