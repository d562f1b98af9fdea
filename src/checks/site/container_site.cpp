#include <algorithm>
#include <csignal>

#include "checks/site/site.hpp"
#include "checks/site/tools.hpp"
#include "runtime/bundle.hpp"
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

class ContainerSite final : public Site {
public:
    ContainerSite(const SiteRequest& request, const Image& image, const Sandbox& sandbox,
                  Workspace& workspace)
        : files_(mount_image(image, {.directory = request.directory, .is_throw_away = true},
                             sandbox, workspace)),
          runc_(request.directory) {
        const Check& check = *request.check;
        const ContainerOptions options = options_for(*request.container, check.gpu);
        ContainerSpec spec{.options = options,
                           .devices = find_devices(options),
                           .hostname = options.hostname.empty() ? "graft" : options.hostname,
                           .host_network = options.network == Network::Host};
        ProcessDefaults settings =
            settings_for(image.config.settings(), request.container->env, spec);
        settings.env = overlay_env(settings.env, check.env);
        settings.workdir = ImagePath().navigate(settings.workdir).navigate(check.workdir).str();
        const RootedDirectory files(files_->path());
        require_possible_user(options.process.user, image.config.settings().user, files, sandbox);
        process_ = plan_process({}, settings, false, files, sandbox);

        std::ranges::move(
            request.mounts->place(check.within(*request.container).mounts,
                                  request.directory / "mounts", process_.account.owner),
            std::back_inserter(spec.options.volumes));
        spec.options.volumes.push_back({.host = request.tools,
                                        .target = ImagePath::parse(kToolsDirectory),
                                        .read_only = true});
        spec.process = {.command = {fs::path(kToolsDirectory) / kInitProgram},
                        .workdir = process_.workdir};
        write_bundle(spec, files_->path(), request.directory, sandbox, workspace.reporter());
    }

    ~ContainerSite() override {
        end_processes();
        runc_.remove();
    }

    ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) override {
        running_init();
        ProcessSpec process = process_;
        process.command = command.arguments;
        process.env = overlay_env(process.env, command.env);
        ContainerProcess child = started(runc_.exec(process, false));
        try {
            const ProcessExit exit = relay(std::move(child), {.output = {.sink = &output},
                                                              .errors = {.sink = &errors},
                                                              .timeout = command.timeout});
            if (exit.timed_out) {
                end_processes();
            }
            return exit;
        } catch (const Error&) {
            end_processes();
            throw;
        }
    }

    [[nodiscard]] RootedDirectory root() override { return root_of(running_init()); }
    [[nodiscard]] ImagePath workdir() const override { return process_.workdir; }
    [[nodiscard]] fs::path tools() const override { return kToolsDirectory; }

private:
    static ContainerProcess started(Start start) {
        if (const auto* failure = std::get_if<StartFailure>(&start)) {
            throw Error(ErrorKind::Failed, failure->reason);
        }
        return std::get<ContainerProcess>(std::move(start));
    }

    /// After a timeout, that starts the container again on the same files.
    const HostProcess& running_init() {
        if (!init_) {
            init_.emplace(started(runc_.run({.input = true})));
        }
        return init_->process;
    }

    /// The kernel ends all the others with the first.
    void end_processes() noexcept {
        try {
            if (const auto init = std::exchange(init_, std::nullopt)) {
                init->process.signal(SIGKILL);
                static_cast<void>(init->process.reap());
            }
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more can be done
        }
    }

    std::unique_ptr<RootFilesystem> files_;
    Runc runc_;
    ProcessSpec process_;
    std::optional<ContainerProcess> init_;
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
