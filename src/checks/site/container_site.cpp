#include <algorithm>

#include "checks/site/site.hpp"
#include "checks/site/tools.hpp"
#include "runtime/idle_container.hpp"
#include "runtime/root_filesystem.hpp"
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

ContainerSpec spec_for(const SiteRequest& request, const RunSettings& image,
                       const RootedDirectory& files, const Sandbox& sandbox) {
    const Check& check = *request.check;
    const ContainerOptions options = options_for(*request.container, check.gpu);
    ContainerSpec spec{.options = options,
                       .devices = find_devices(options),
                       .hostname = options.hostname.empty() ? "graft" : options.hostname,
                       .host_network = options.network == Network::Host};
    ProcessDefaults settings = settings_for(image, request.container->env, spec);
    settings.env = overlay_env(settings.env, check.env);
    settings.workdir = ImagePath().navigate(settings.workdir).navigate(check.workdir).str();
    require_possible_user(options.process.user, image.user, files, sandbox);
    spec.process = plan_process({}, settings, false, files, sandbox);

    std::ranges::move(
        request.mounts->place(check.within(*request.container).mounts, request.directory / "mounts",
                              spec.process.account.owner),
        std::back_inserter(spec.options.volumes));
    spec.options.volumes.push_back(
        {.host = request.tools, .target = ImagePath::parse(kToolsDirectory), .read_only = true});
    return spec;
}

class ContainerSite final : public Site {
public:
    ContainerSite(const SiteRequest& request, const Image& image, const Sandbox& sandbox,
                  Workspace& workspace)
        : files_(mount_image(image.layers, {.directory = request.directory, .is_throw_away = true},
                             sandbox, workspace)),
          container_(
              spec_for(request, image.config.settings(), RootedDirectory(files_->path()), sandbox),
              files_->path(), sandbox, workspace) {}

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
    IdleContainer container_;
};

}  // namespace

SiteMaker in_containers(const Image& image, const Sandbox& sandbox, Workspace& workspace) {
    // Now, so that a failed download is an error of the command, and not a result of each check.
    prepare_layers(image.layers, {.tree = sandbox.tree_format()}, workspace);
    return [&](const SiteRequest& request) {
        return std::make_unique<ContainerSite>(request, image, sandbox, workspace);
    };
}

IdMapping mapping_for_checks(const Suite& suite) {
    return mapping_for(
        options_for(suite.container, std::ranges::any_of(suite.checks, &Check::gpu)));
}

}  // namespace graft
