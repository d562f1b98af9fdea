#include "checks/run_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checks/smoke_check.hpp"
#include "runtime/bundle.hpp"
#include "runtime/relay.hpp"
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

/// A container for one check. When it goes, so does every process, and all that they wrote.
class CheckContainer : Pinned {
public:
    CheckContainer(const Image& image, const Sandbox& sandbox, Workspace& workspace)
        : directory_(TempPath::directory(workspace.store().scratch())),
          root_(mount_image(image, {.directory = directory_.path(), .is_throw_away = true}, sandbox,
                            workspace)),
          runc_(directory_.path()),
          image_(&image),
          sandbox_(&sandbox),
          reporter_(&workspace.reporter()) {}

    ~CheckContainer() { runc_.remove(); }

    /// Throws if the command never starts.
    ProcessExit run(const Check& check, const ContainerSettings& container, Sink& output,
                    Sink& errors) {
        ContainerOptions options = options_for(container, check.gpu);
        if (check.is_smoke) {
            options.volumes.push_back(place_smoke_program(directory_.path()));
        }
        ContainerSpec spec{.options = options,
                           .devices = find_devices(options),
                           .hostname = options.hostname.empty() ? "graft" : options.hostname,
                           .host_network = options.network == Network::Host};
        ProcessDefaults settings = settings_for(image_->config.settings(), container.env, spec);
        settings.env = overlay_env(settings.env, check.env);
        settings.workdir = ImagePath().navigate(settings.workdir).navigate(check.workdir).str();
        const RootedDirectory root(root_->path());
        require_possible_user(options.process.user, image_->config.settings().user, root,
                              *sandbox_);
        spec.process = plan_process(check.command, settings, false, root, *sandbox_);
        write_bundle(spec, root_->path(), directory_.path(), *sandbox_, *reporter_);

        Start start = runc_.run({});
        if (const auto* failure = std::get_if<StartFailure>(&start)) {
            throw Error(ErrorKind::Failed, failure->reason);
        }
        return relay(
            std::get<ContainerProcess>(std::move(start)),
            {.output = {.sink = &output}, .errors = {.sink = &errors}, .timeout = check.timeout});
    }

private:
    TempPath directory_;
    std::unique_ptr<RootFilesystem> root_;
    Runc runc_;
    const Image* image_;
    const Sandbox* sandbox_;
    Reporter* reporter_;
};

void judge(const Check& check, const ProcessExit& exit, CheckResult& result) {
    result.status = exit.status == 0 && !exit.timed_out ? CheckStatus::Passed : CheckStatus::Failed;
    if (exit.timed_out) {
        result.reason = fmt::format("it timed out after {} s",
                                    check.timeout.value_or(std::chrono::seconds()).count());
    } else {
        result.exit_code = exit.status;
        result.reason =
            exit.status == 0 ? "" : fmt::format("it exited with status {}", exit.status);
    }
}

}  // namespace

std::vector<CheckResult> run_checks(const Recipe& recipe, const Image& image,
                                    const ResultsDirectory& directory, const Sandbox& sandbox,
                                    Workspace& workspace) {
    using Clock = std::chrono::steady_clock;
    Reporter& reporter = workspace.reporter();
    prepare_layers(image.layers, {.tree = sandbox.tree_format()}, workspace);

    std::vector<CheckResult> results;
    for (const Check& check : recipe.checks) {
        reporter.note(fmt::format("check {}: running", check.name));
        CheckResult& result = results.emplace_back(CheckResult{
            .name = check.name, .gate = check.gate, .log = directory.log_for(check.name)});
        FileSink log(directory.path() / result.log);
        CallbackSink errors([&](std::string_view bytes) {
            log.write(bytes);
            reporter.echo(bytes);
        });
        std::string report;
        CallbackSink output([&](std::string_view bytes) {
            errors.write(bytes);
            report += check.is_smoke ? bytes : "";
        });
        CheckContainer container(image, sandbox, workspace);
        const Clock::time_point started = Clock::now();
        best_effort(
            [&] {
                judge(check, container.run(check, recipe.container, output, errors), result);
                if (check.is_smoke && result.exit_code) {
                    judge_smoke_report(report, result);
                }
            },
            [&](const Error& error) {
                result.reason = fmt::format("it could not start: {}{}{}", error.what(),
                                            error.hint().empty() ? "" : "; ", error.hint());
            });
        result.seconds = std::chrono::duration<double>(Clock::now() - started).count();
        reporter.note(fmt::format("check {}: {} in {:.1f} s{}{}", check.name,
                                  to_string(result.status), result.seconds,
                                  result.reason.empty() ? "" : ": ", result.reason));
    }
    return results;
}

IdMapping mapping_for_checks(const Recipe& recipe) {
    return mapping_for(
        options_for(recipe.container, std::ranges::any_of(recipe.checks, &Check::gpu)));
}

}  // namespace graft
