#include <algorithm>

#include "checks/runner/check_runner.hpp"
#include "checks/runner/tools.hpp"
#include "runtime/idle_container.hpp"
#include "runtime/root_filesystem.hpp"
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

struct CellContainer {
    ContainerSpec spec;
    /// The user whom the commands stand for. With a single id, `spec` says root instead.
    Account user;
};

CellContainer container_for(const RunnerRequest& request, const RunSettings& image,
                            const RootedDirectory& files, const Sandbox& sandbox) {
    const Check& check = *request.check;
    const ContainerOptions options = options_for(*request.container, check.gpu);
    ContainerSpec spec{.options = options,
                       .devices = find_devices(options),
                       .hostname = options.hostname.empty() ? "graft" : options.hostname,
                       .host_network = options.network == Network::Host};
    ProcessDefaults settings = settings_for(image, request.container->env, spec);
    settings.env = extend_env(settings.env, check.env);
    settings.workdir = ImagePath().navigate(settings.workdir).navigate(check.workdir).str();
    spec.process = plan_process({}, settings, false, files, sandbox);

    std::ranges::move(
        request.mounts->place(check.within(*request.container).mounts, request.directory / "mounts",
                              spec.process.account.owner),
        std::back_inserter(spec.options.volumes));
    spec.options.volumes.push_back(
        {.host = request.tools, .target = ImagePath::parse(kToolsDirectory), .read_only = true});
    return {.spec = std::move(spec), .user = account_for(settings, files)};
}

class ContainerRunner final : public CheckRunner {
public:
    ContainerRunner(const RunnerRequest& request, const Image& image, const Sandbox& sandbox,
                    RightsByUser& rights, Workspace& workspace)
        : files_(mount_image(image.layers, {.directory = request.directory, .is_throw_away = true},
                             sandbox, workspace)),
          planned_(container_for(request, image.config.settings(), RootedDirectory(files_->path()),
                                 sandbox)),
          container_(planned_.spec, files_->path(), sandbox, workspace,
                     sandbox.has_single_id() && planned_.user.owner.uid != 0
                         ? &rights.of(planned_.user)
                         : nullptr) {}

    ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) override {
        return container_.run(
            command.arguments, command.env,
            {.output = {.sink = &output}, .errors = {.sink = &errors}, .timeout = command.timeout});
    }

    [[nodiscard]] RootedDirectory root() override { return container_.root(); }
    [[nodiscard]] ImagePath workdir() const override { return container_.workdir(); }
    [[nodiscard]] fs::path tools() const override { return kToolsDirectory; }

private:
    std::unique_ptr<RootFilesystem> files_;
    CellContainer planned_;
    IdleContainer container_;
};

}  // namespace

RunnerMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace) {
    // Now, so that a failed download is an error of the command, and not a result of each check.
    prepare_layers(image.layers, {.tree = sandbox.tree_format()}, workspace);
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
