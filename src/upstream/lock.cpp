#include "upstream/lock.hpp"

#include "layers/change/host_tree.hpp"

namespace graft {
namespace {

class Pinner {
public:
    Pinner(fs::path directory, const fs::path& results, Workspace& workspace)
        : directory_(std::move(directory)),
          own_directories_{results, workspace.store().home()},
          workspace_(&workspace) {}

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
        return PinnedCommit{.url = url, .commit = resolve_git_ref(url, step.ref, *workspace_)};
    }

    LockedStep::Pins operator()(const CopyStep& step) const {
        const HostFilter filter{.exclusions = Exclusions(step.tree.exclude),
                                .skipped_directories = own_directories_};
        const fs::path literal = directory_ / step.tree.from;
        if (!path_exists(literal)) {
            return PinnedTree{.files = read_host_glob(directory_, step.tree.from, filter)};
        }
        if (fs::is_directory(literal)) {
            return PinnedTree{.files = read_host_directory(literal, filter)};
        }
        return PinnedTree{.files = read_host_file(literal, filter), .is_single_file = true};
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
        const std::string name = Url::is_http(from) ? Url::parse(from).file_name() : from;
        if (!match.empty() && name.ends_with(".whl")) {
            throw Error(ErrorKind::BadInput,
                        "'match' picks wheels out of a zip or a directory, but 'from' names wheels",
                        "leave out 'match'");
        }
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
    std::vector<fs::path> own_directories_;
    Workspace* workspace_;
};

}  // namespace

Lock resolve_recipe(const Recipe& recipe, const ResolveOptions& options, Workspace& workspace) {
    Lock lock{.base_location = recipe.base,
              .base = recipe.base ? workspace.load(*recipe.base, options.platform)
                                  : scratch_image(options.platform.value_or(Platform::host()))};
    const Pinner pinner(recipe.directory, options.results, workspace);
    for (const Step& step : recipe.steps) {
        in_context(step.where, [&] {
            lock.steps.push_back({.step = step, .pins = std::visit(pinner, step.action)});
        });
    }
    return lock;
}

}  // namespace graft
