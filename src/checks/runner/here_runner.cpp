#include <fcntl.h>
#include <unistd.h>

#include <deque>

#include "checks/host.hpp"
#include "checks/runner/check_runner.hpp"
#include "checks/runner/guardian.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Stands in for a mount, which needs rights that a job's container rarely has.
class Link : NonMovable {
public:
    explicit Link(const Volume& volume) : path_(volume.target.str()) {
        make_directories(path_.parent_path());
        checked(symlink(fs::absolute(volume.host).c_str(), path_.c_str()), "make the link",
                path_.native());
    }
    ~Link() { unlink(path_.c_str()); }

private:
    fs::path path_;
};

/// No device can be taken away here, so the GPU runtime is told which ones to see.
EnvList variables_for_own_gpus(const RunnerRequest& request) {
    if (request.check->gpus == 0) {
        return {};
    }
    for (const char* name :
         {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
        if (environment_variable(name)) {
            throw Error::bad_input("'gpus' cannot choose among the GPUs, since the job has set {}",
                                   name)
                .with_hint("unset it, or leave 'gpus' out");
        }
    }
    const std::string ids = join(transformed(request.share->gpus(), &MachineGpu::id), ",");
    return {{find_amd_gpus().empty() ? "CUDA_VISIBLE_DEVICES" : "ROCR_VISIBLE_DEVICES", ids}};
}

class HereRunner final : public CheckRunner {
public:
    HereRunner(const RunnerRequest& request, const std::string& workdir,
               const std::vector<Volume>& mounts)
        : tools_(request.tools) {
        const Variables ours = host_environment();
        const std::string start = path_exists(workdir) ? workdir : fs::current_path().string();
        settings_ = plan_defaults({.env = {ours.begin(), ours.end()}, .workdir = start},
                                  request_for(*request.check, *request.container));
        settings_.env = overlay_env(settings_.env, variables_for_own_gpus(request));
        workdir_ = ImagePath().navigate(settings_.workdir);
        link(mounts);
        make_directories(workdir_.str());
    }

    ProcessExit run(const CheckCommand& command, Sink& output, Sink& errors) override {
        try {
            const ProcessExit exit = relay(start(command), {.output = {.sink = &output},
                                                            .errors = {.sink = &errors},
                                                            .timeout = command.timeout});
            if (exit.timed_out) {
                processes_.kill_all();
            }
            return exit;
        } catch (const Interrupted&) {
            processes_.kill_all();
            throw;
        }
    }

    [[nodiscard]] RootedDirectory root() override { return RootedDirectory("/"); }
    [[nodiscard]] ImagePath workdir() const override { return workdir_; }
    [[nodiscard]] fs::path tools() const override { return tools_; }

private:
    void link(const std::vector<Volume>& mounts) {
        for (const auto& [target, volume] : by_target(mounts)) {
            if (std::error_code no_link;
                contains(fs::read_symlink(target.str(), no_link).native(), TempPath::kPrefix)) {
                remove_tree(target.str());  // a run that was killed has left it
            }
            if (path_exists(target.str())) {
                throw Error::bad_input("with --here nothing can be mounted over {}, which exists",
                                       target.str())
                    .with_hint("give the mount another 'to'");
            }
            links_.emplace_back(volume);
        }
    }

    ContainerProcess start(const CheckCommand& wanted) {
        const RunSettings settings{.env = overlay_env(settings_.env, wanted.env)};
        Command command{.arguments = wanted.arguments,
                        .environment = Variables(settings.env.begin(), settings.env.end()),
                        .directory = workdir_.str()};
        if (std::string& program = command.arguments.front(); !contains(program, '/')) {
            program = find_program(program, settings.search_path()).value_or(program);
        }
        Pipe output = make_pipe();
        Pipe errors = make_pipe();
        const Fd nothing = open_file("/dev/null", O_RDONLY);
        const pid_t pid =
            processes_.start(command, {nothing.get(), output.writer.get(), errors.writer.get()});
        return {.process = HostProcess(pid),
                .output = std::move(output.reader),
                .errors = std::move(errors.reader)};
    }

    fs::path tools_;
    ProcessDefaults settings_;
    ImagePath workdir_;
    std::deque<Link> links_;
    Descendants processes_;
};

}  // namespace

RunnerMaker in_this_process_tree(std::string workdir) {
    return [workdir = std::move(workdir)](const RunnerRequest& request) {
        if (request.check->gpu) {
            require_gpu_device();
        }
        std::vector<CheckMount> mounts = request.check->within(*request.container).mounts;
        // The job's container already has the host mounts whose targets exist.
        std::erase_if(mounts, [](const CheckMount& mount) {
            return mount.kind == CheckMount::Kind::Host && path_exists(mount.to.str());
        });
        return std::make_unique<HereRunner>(
            request, workdir,
            request.mounts->place(mounts, request.directory / "mounts", std::nullopt));
    };
}

}  // namespace graft
