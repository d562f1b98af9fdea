#pragma once

#include "build/build.hpp"
#include "checks/results.hpp"
#include "repro/ci_job.hpp"
#include "resolve/resolve.hpp"

namespace graft {

/// A recipe, image, result or CI job to reproduce. A subject outlives the workspace that found it.
struct ReproSubject {
    /// A subject always gets the same name, which is how the user's edits are found again.
    std::string container_name;
    std::string image_name;
    ContainerSettings settings;
    /// The cell asks for nothing until `enter_cell` has chosen one.
    Check cell;
    bool is_cell = false;
    /// If set, `obtain` needs a sandbox.
    bool runs_commands = false;
    /// The cells that `enter_cell` chooses from.
    std::vector<Check> cells;
    /// The build record of an image that exists already.
    std::optional<BuildRecord> record;
    /// The notice tells the user what CI or the check ran.
    std::string notice;
    /// Builds or fetches the image.
    std::function<Image(const BuildOptions&, Workspace&)> obtain;

    static ReproSubject of_recipe(const RecipeFile& file, ResolveOptions options,
                                  const std::optional<UnixTime>& epoch, Workspace& workspace);
    /// An image has no `container` settings, but PyTorch's CI images get those of
    /// `pytorch-nightly`.
    static ReproSubject of_image(const Location& location, const std::optional<Platform>& platform,
                                 Workspace& workspace);
    /// The image is sought in the store and then under its name, and is otherwise built again.
    static ReproSubject of_results(const Results& results);
    /// `options` may have the parameters that the job does not decide, such as the hosts.
    static ReproSubject of_job(const JobUrl& url, ResolveOptions options, Workspace& workspace);

    /// The name needs no request, so a job's container is found even after its wheel has expired.
    static std::string container_name_for(const JobUrl& url);

    /// Takes on one cell's environment, mounts and directory, in a container of its own.
    void enter_cell(const std::string& id);
    [[nodiscard]] ContainerSettings settings_with_cell() const { return cell.within(settings); }
};

}  // namespace graft
