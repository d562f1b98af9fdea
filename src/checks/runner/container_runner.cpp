#include <algorithm>
#include <functional>

#include "checks/runner/check_runner.hpp"
#include "checks/runner/tools.hpp"
#include "runtime/idle_container.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"

namespace graft {
namespace {

ContainerOptions options_for(const ContainerSettings& container, bool needs_gpu) {
    ContainerOptions options = container.options;
    if (needs_gpu && !options.gpus) {
        options.gpus.emplace();
    }
    return options;
}

/// Plans each user's rights once for all cells, since that takes a walk over the whole image.
class RightsByUser {
public:
    RightsByUser(const Image& image, Workspace& workspace)
        : image_(&image), workspace_(&workspace) {}

    const UserRights& of(const Account& account) {
        if (!files_) {
            prepare_layers(image_->layers, {.proof = true}, *workspace_);
            files_.emplace(image_->layers, *workspace_);
        }
        return planned_
            .try_emplace({account.owner.uid, account.owner.gid, account.groups}, files_->view(),
                         account)
            .first->second;
    }

private:
    using Ids = std::tuple<std::uint32_t, std::uint32_t, std::vector<std::uint32_t>>;

    const Image* image_;
    Workspace* workspace_;
    std::optional<ImageFiles> files_;
    std::map<Ids, UserRights> planned_;
};

ContainerRequest container_for(const RunnerRequest& request) {
    ContainerRequest wanted = request_for(*request.check, *request.container);
    wanted.options = options_for(*request.container, request.check->gpu);
    wanted.devices = find_devices(wanted.options);
    wanted.default_network = NetworkAccess::Loopback;
    wanted.place_volumes = [&request](const Owner& owner) {
        std::vector<Volume> volumes = request.mounts->place(
            request.check->within(*request.container).mounts, request.directory / "mounts", owner);
        volumes.push_back(tools_volume(request.tools));
        return volumes;
    };
    return wanted;
}

class ContainerRunner final : public CheckRunner {
public:
    ContainerRunner(const RunnerRequest& request, const Image& image, const Sandbox& sandbox,
                    RightsByUser& rights, Workspace& workspace)
        : container_(
              mount_image(image.layers, {.directory = request.directory, .is_throw_away = true},
                          sandbox, workspace),
              image.config.settings(), container_for(request), sandbox, workspace,
              std::bind_front(&RightsByUser::of, &rights)) {}

    ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) override {
        return container_.run(
            command.arguments, command.env,
            {.output = {.sink = &output}, .errors = {.sink = &errors}, .timeout = command.timeout});
    }

    [[nodiscard]] RootedDirectory root() override { return container_.root(); }
    [[nodiscard]] ImagePath workdir() const override { return container_.process().workdir; }
    [[nodiscard]] fs::path tools() const override { return kToolsDirectory; }

private:
    IdleContainer container_;
};

}  // namespace

ContainerRequest request_for(const Check& cell, const ContainerSettings& container) {
    return {.options = container.options,
            .env = container.env,
            .cell_env = cell.env,
            .workdir = cell.workdir};
}

RunnerMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace) {
    // Unpacking now makes a failed download an error of the command, not a result of each check.
    unpack_image(image.layers, sandbox, workspace);
    return [&, rights =
                   std::make_shared<RightsByUser>(image, workspace)](const RunnerRequest& request) {
        return std::make_unique<ContainerRunner>(request, image, sandbox, *rights, workspace);
    };
}

IdMapping mapping_for_checks(const Suite& suite) {
    return mapping_for(
        options_for(suite.container, std::ranges::any_of(suite.checks, &Check::gpu)));
}

}  // namespace graft
