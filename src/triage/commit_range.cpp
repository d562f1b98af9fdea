#include "triage/commit_range.hpp"

#include "checks/results_directory.hpp"
#include "resolve/build_record.hpp"
#include "resolve/source_labels.hpp"
#include "support/overloaded.hpp"
#include "upstream/github/repository.hpp"

namespace graft {
namespace {

/// A made-up commit, which shows where the recipe uses a parameter.
constexpr std::string_view kMarker = "b15ec7b15ec7b15ec7b15ec7b15ec7b15ec7b15e";

std::string github_name_of(const Input& input) {
    return std::visit(Overloaded{[](const PytorchCiInput& ci) { return ci.repo; },
                                 [](const GitHubRunInput& run) { return run.repo; },
                                 [](const WheelManifestInput& wheel) {
                                     return wheel.fallback ? wheel.fallback->repo : "";
                                 },
                                 [](const auto& /*other*/) { return std::string(); }},
                      input.request);
}

/// The commit that a build gave to those users, or its main one if it was of another recipe.
std::string commit_in(const Lock& lock, const CommitUsers& users) {
    for (const std::string& name : users.inputs) {
        if (lock.inputs.contains(name) && lock.inputs.at(name).fields.contains("commit")) {
            return lock.inputs.at(name).fields.at("commit");
        }
    }
    for (const std::size_t step : users.steps) {
        for (const Pin& pin :
             step < lock.steps.size() ? lock.steps[step].pins : std::vector<Pin>()) {
            if (const auto* git = std::get_if<LockedCommit>(&pin)) {
                return git->commit;
            }
        }
    }
    return main_commit(lock).commit;
}

/// Turns the ends of a range into git revisions.
class EndReader {
public:
    EndReader(const Upstream& upstream, CommitUsers users, Place images, Workspace& workspace)
        : upstream_(&upstream),
          users_(std::move(users)),
          images_(std::move(images)),
          workspace_(&workspace) {}

    /// No git revision has a colon, and only a word that names none is taken for a tag.
    [[nodiscard]] std::string revision_of(const std::string& end) const {
        if (end.ends_with(".json") || path_exists(fs::path(end) / ResultsDirectory::kResultFile)) {
            const std::vector<Results> results = load_results({end});
            return commit_of(results.front().record, end);
        }
        if (contains(end, ':')) {
            return commit_of_image(workspace_->prefer_local(Location::parse(end)));
        }
        try {
            return upstream_->git
                       ? resolve_git_ref(*upstream_->git, end, *workspace_)
                       : GitHubRepository(upstream_->github_name, *workspace_).commit_id(end);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::Transient || !is_tag(end)) {
                throw;
            }
        }
        return commit_of_image({.place = images_, .selector = {.tag = end}});
    }

private:
    [[nodiscard]] bool is_tag(const std::string& word) const {
        try {
            require_valid_tag(word);
            return workspace_->open(images_)->resolve_tag(word).has_value();
        } catch (const Error&) {
            return false;
        }
    }

    [[nodiscard]] std::string commit_of_image(const Location& image) const {
        return commit_of(BuildRecord::find_in(workspace_->find(image).config), image.str());
    }

    [[nodiscard]] std::string commit_of(const std::optional<BuildRecord>& record,
                                        const std::string& what) const {
        std::string commit = record ? commit_in(record->lock, users_) : "";
        if (commit.empty()) {
            throw Error::bad_input("{} does not say which commit it was built from", what)
                .with_hint("name the commit itself");
        }
        return commit;
    }

    const Upstream* upstream_;
    CommitUsers users_;
    Place images_;
    Workspace* workspace_;
};

}  // namespace

Upstream Upstream::of(const CommitUsers& users, const std::vector<Input>& inputs,
                      const std::vector<Step>& steps, const fs::path& directory) {
    Upstream found;
    for (const Input& input : inputs) {
        if (found.is_known() || !contains(users.inputs, input.name)) {
            continue;
        }
        if (const auto* git = std::get_if<GitInput>(&input.request)) {
            found.git.emplace(git->url, directory);
        }
        found.github_name = github_name_of(input);
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const auto* git = std::get_if<GitStep>(&steps[i].action);
        if (git != nullptr && (contains(users.steps, i) ||
                               (!found.github_name.empty() &&
                                git->url.ends_with(fmt::format("/{}.git", found.github_name))))) {
            found.git.emplace(git->url, directory);
        }
    }
    return found;
}

std::vector<LoggedCommit> Upstream::commits(const std::string& good, const std::string& bad,
                                            Workspace& workspace) const {
    if (!is_known()) {
        throw Error::not_found("the recipe does not say which repository {} is of",
                               short_commit(bad));
    }
    return git ? list_commits(*git, good, bad, workspace)
               : GitHubRepository(github_name, workspace).commits(good, bad);
}

std::string* commit_field_of(Input& input) {
    return std::visit(Overloaded{[](GitInput& git) { return &git.ref; },
                                 [](PytorchCiInput& ci) { return &ci.commit; },
                                 [](GitHubRunInput& run) { return &run.commit; },
                                 [](WheelManifestInput& wheel) { return &wheel.commit; },
                                 [](auto& /*other*/) -> std::string* { return nullptr; }},
                      input.request);
}

CommitUsers users_of(const std::string& parameter, const RecipeFile& file, Parameters parameters) {
    parameters[parameter] = kMarker;
    RecipeOutline recipe = file.outline(parameters);
    CommitUsers users;
    for (Input& input : recipe.inputs) {
        if (const std::string* commit = commit_field_of(input);
            commit != nullptr && *commit == kMarker) {
            users.inputs.push_back(input.name);
        }
    }
    for (std::size_t i = 0; i < recipe.steps.size(); ++i) {
        if (const auto* git = std::get_if<GitStep>(&recipe.steps[i].action);
            git != nullptr && git->ref == kMarker) {
            users.steps.push_back(i);
        }
    }
    return users;
}

Upstream upstream_of(const CommitRange& range, const RecipeFile& file,
                     const Parameters& parameters) {
    if (!range.repository.empty()) {
        return {.git = GitUrl(range.repository, ".")};
    }
    Parameters marked = parameters;
    marked[range.parameter] = kMarker;
    const RecipeOutline recipe = file.outline(marked);
    Upstream upstream = Upstream::of(users_of(range.parameter, file, parameters), recipe.inputs,
                                     recipe.steps, file.directory());
    if (!upstream.is_known()) {
        throw Error::bad_input("no input or git step takes its commit from the parameter '{}'",
                               range.parameter)
            .with_hint("name another with --param, or the repository with --repo URL");
    }
    return upstream;
}

std::vector<LoggedCommit> commits_in(const CommitRange& range, const Upstream& upstream,
                                     const RecipeFile& file, const Parameters& parameters,
                                     Workspace& workspace) {
    const EndReader ends(upstream, users_of(range.parameter, file, parameters),
                         file.outline(parameters).publish.to, workspace);
    const std::string good = in_context("--good", [&] { return ends.revision_of(range.good); });
    return upstream.commits(good, in_context("--bad", [&] { return ends.revision_of(range.bad); }),
                            workspace);
}

}  // namespace graft
