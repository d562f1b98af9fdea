#pragma once

#include "build/build.hpp"
#include "checks/results.hpp"
#include "repro/ci_job.hpp"
#include "resolve/resolve.hpp"

namespace graft {

/// Something to reproduce. It outlives the workspace that it was worked out in.
struct ReproSubject {
    /// The same for the same subject, which is how the user's edits are found again.
    std::string container_name;
    std::string image_name;
    ContainerSettings settings;
    /// A cell's, from the image's.
    std::string workdir;
    bool is_cell = false;
    /// Then `obtain` needs a sandbox.
    bool runs_commands = false;
    /// Those that can be entered.
    std::vector<Check> cells;
    /// Of an image that exists already.
    std::optional<BuildRecord> record;
    /// For the user.
    std::string notice;
    /// Builds or fetches the image.
    std::function<Image(const BuildOptions&, Workspace&)> obtain;

    static ReproSubject of_recipe(const RecipeFile& file, ResolveOptions options,
                                  const std::optional<UnixTime>& epoch, Workspace& workspace);
    /// An image carries no `container` settings. One of PyTorch's CI gets those of
    /// `pytorch-nightly`.
    static ReproSubject of_image(const Location& location, const std::optional<Platform>& platform,
                                 Workspace& workspace);
    /// The image is sought in the store and then under its name, and is otherwise built again.
    static ReproSubject of_results(const Results& results);
    /// `options` may have the parameters that the job does not decide, such as the hosts.
    static ReproSubject of_job(const JobUrl& url, ResolveOptions options, Workspace& workspace);

    /// Known without asking anybody, so that a job's container can be found after its bundle has
    /// expired.
    static std::string container_name_for(const JobUrl& url);

    /// Takes on one cell's environment, mounts and directory, in a container of its own.
    void enter_cell(const std::string& id);
};

}  // namespace graft
