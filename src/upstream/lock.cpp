#include "upstream/lock.hpp"

#include "layers/change/host_tree.hpp"

namespace graft {
namespace {

class Pinner {
public:
    Pinner(fs::path directory, Workspace& workspace)
        : directory_(std::move(directory)), workspace_(&workspace) {}

    LockedStep::Pins operator()(const WheelStep& step) const {
        std::vector<Artifact> artifacts;
        for (const std::string& from : step.from) {
            add_artifacts(from, step.match, artifacts);
        }
        return artifacts;
    }

    LockedStep::Pins operator()(const UnpackStep& step) const {
        std::vector<Artifact> artifacts;
        add_artifacts(step.tree.from, "", artifacts);
        return artifacts;
    }

    LockedStep::Pins operator()(const GitStep& step) const {
        const GitUrl url(step.url, directory_);
        return PinnedCommit{
            .url = url, .commit = resolve_git_ref(url, step.ref, workspace_->store().scratch())};
    }

    LockedStep::Pins operator()(const CopyStep& step) const {
        const Exclusions exclusions(step.tree.exclude);
        const fs::path literal = directory_ / step.tree.from;
        if (path_exists(literal) && fs::is_directory(literal)) {
            return PinnedTree{.files = read_host_directory(literal, exclusions)};
        }
        return PinnedTree{
            .files = read_host_paths(match_host_paths(directory_, step.tree.from), exclusions),
            .is_single_file = path_exists(literal)};
    }

    /// The other steps depend on nothing but the image.
    template <typename Other>
    LockedStep::Pins operator()(const Other& /*step*/) const {
        return {};
    }

private:
    /// A directory stands for the files in it that `match` matches.
    void add_artifacts(const std::string& from, const std::string& match,
                       std::vector<Artifact>& artifacts) const {
        if (Url::is_http(from)) {
            artifacts.emplace_back(pin_url(Url::parse(from), *workspace_));
            return;
        }
        for (const fs::path& path : match_host_paths(directory_, from)) {
            const bool search = !match.empty() && fs::is_directory(path);
            for (const fs::path& file :
                 search ? match_host_paths(path, match) : std::vector{path}) {
                artifacts.emplace_back(pin_file(file));
            }
        }
    }

    fs::path directory_;
    Workspace* workspace_;
};

}  // namespace

Lock resolve_recipe(const Recipe& recipe, const Platform& platform, Workspace& workspace) {
    Lock lock{
        .base_location = recipe.base,
        .base = recipe.base ? workspace.load(*recipe.base, platform) : scratch_image(platform)};
    const Pinner pinner(recipe.directory, workspace);
    for (const Step& step : recipe.steps) {
        in_context(step.where, [&] {
            lock.steps.push_back({.step = step, .pins = std::visit(pinner, step.action)});
        });
    }
    return lock;
}

}  // namespace graft
