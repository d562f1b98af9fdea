#include "checks/run_checks.hpp"

#include <fmt/core.h>

#include "runtime/container.hpp"
#include "store/image_files.hpp"
#include "store/intake.hpp"

namespace graft {
namespace {

ContainerSpec spec_for(const Check& check, const ContainerSettings& container,
                       const RunSettings& image, const MergedView& files) {
    EnvList env = overlay_env(image.env, {{"PATH", image.search_path()}});
    ContainerSpec spec{.command = check.command,
                       .env = overlay_env(overlay_env(std::move(env), container.env), check.env),
                       .workdir = ImagePath().navigate(image.workdir).navigate(check.workdir),
                       .account = in_context("the image's user",
                                             [&] { return resolve_account(files, image.user); }),
                       .host_network = container.host_network,
                       .added_capabilities = container.added_capabilities};
    spec.shm_size = container.shm_size.value_or(spec.shm_size);
    return spec;
}

CheckResult judge(const Check& check, const ContainerExit& exit) {
    CheckResult result{.name = check.name,
                       .status = CheckStatus::Failed,
                       .gate = check.gate,
                       .exit_code = exit.status};
    if (exit.timed_out) {
        result.reason = fmt::format("it timed out after {} s",
                                    check.timeout.value_or(std::chrono::seconds()).count());
    } else if (!exit.status) {
        result.status = CheckStatus::Error;
        result.reason = "it could not start: " + exit.start_failure;
    } else if (*exit.status != 0) {
        result.reason = fmt::format("it exited with status {}", *exit.status);
    } else {
        result.status = CheckStatus::Passed;
    }
    return result;
}

}  // namespace

std::vector<CheckResult> run_checks(const Recipe& recipe, const Image& image,
                                    const ResultsDirectory& directory, const Sandbox& sandbox,
                                    Workspace& workspace) {
    using Clock = std::chrono::steady_clock;
    Reporter& reporter = workspace.reporter();
    // Both at once, or the layers would be read for their indexes and then again for their trees.
    prepare_layers(image.layers, {.index = true, .tree = sandbox.tree_format()}, workspace);
    const ImageFiles files(image.layers, workspace);

    std::vector<CheckResult> results;
    for (const Check& check : recipe.checks) {
        reporter.note(fmt::format("check {}: running", check.name));
        const std::string log_name = directory.log_for(check.name);
        FileSink log(directory.path() / log_name);
        CallbackSink output([&](std::string_view bytes) {
            log.write(bytes);
            reporter.echo(bytes);
        });
        const auto root = mount_image(image, sandbox, workspace);
        const Clock::time_point started = Clock::now();
        ContainerExit exit;
        best_effort(
            [&] {
                exit = run_container(
                    spec_for(check, recipe.container, image.config.settings(), files.view()), *root,
                    output, check.timeout, workspace.store().scratch());
            },
            [&](const Error& error) { exit.start_failure = error.what(); });

        CheckResult& result = results.emplace_back(judge(check, exit));
        result.seconds = std::chrono::duration<double>(Clock::now() - started).count();
        result.log = log_name;
        reporter.note(fmt::format("check {}: {} in {:.1f} s{}{}", check.name,
                                  to_string(result.status), result.seconds,
                                  result.reason.empty() ? "" : ": ", result.reason));
    }
    return results;
}

}  // namespace graft
