#include "build/run/command.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>

#include "build/run/step_mounts.hpp"
#include "build/run/step_secrets.hpp"
#include "layers/change/layer_writer.hpp"
#include "recipe/build_rules.hpp"
#include "recipe/portable.hpp"
#include "runtime/devices/gpu_models.hpp"
#include "runtime/devices/gpu_reservation.hpp"
#include "runtime/idle_container.hpp"
#include "runtime/secrets.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

RunSettings settings_of(const RunStep& step, const RunSettings& image) {
    const auto apply = step.extends_env ? extend_env : overlay_env;
    return {.env = apply(ProcessDefaults::of(image).env, step.env),
            .user = step.user.empty() ? image.user : step.user,
            .workdir = ImagePath().navigate(image.workdir).navigate(step.workdir).str()};
}

std::string hint_for(const RunStep& step, std::string_view output) {
    if (contains(output, "Illegal option -o pipefail")) {
        return "this image's /bin/sh has no pipefail: write 'run: [bash, -ec, TEXT]' in a recipe, or set SHELL in a Dockerfile";
    }
    // Dockerfiles take the high limit of Docker's service for granted.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    return contains(step.text, "ulimit -n")
               ? fmt::format(
                     "if 'ulimit -n' was refused, graft's own hard limit of {} is the cause; 'graft doctor' says how to raise it",
                     files.rlim_max)
               : "";
}

/// Returns the error for a command that ran and failed.
std::optional<Error> execute(const CommandRun& run, const StepSecrets& secrets,
                             const StepMounts& mounts, IdleContainer& container,
                             Reporter& reporter) {
    constexpr std::size_t kKeptLines = 5;
    constexpr std::size_t kLongestKept = 300;
    std::deque<std::string> last_lines;
    // Only whole lines are shown, so that the output of two stages never mixes.
    const auto show = [&](std::string_view line) {
        if (!trim(line).empty()) {
            reporter.echo(fmt::format("{}{}\n", run.prefix, line));
            last_lines.emplace_back(trim(line).substr(0, kLongestKept));
        }
        if (last_lines.size() > kKeptLines) {
            last_lines.pop_front();
        }
    };
    const Secrets& masks = secrets.values().masks();
    std::array<LineSink, 2> lines{LineSink(show), LineSink(show)};
    std::array<MaskingSink, 2> masked{MaskingSink(masks, lines[0]), MaskingSink(masks, lines[1])};
    const std::string shown = masks.mask(join(split_fields(run.step->text), " "));
    const ProcessExit exit = in_context("cannot run " + shown, [&] {
        return container.run(
            run.step->command,
            overlay_env(overlay_env(run.step->proxies, mounts.variables()), secrets.variables()),
            {.output = {.sink = &masked.front()}, .errors = {.sink = &masked.back()}});
    });
    std::ranges::for_each(masked, &MaskingSink::finish);
    std::ranges::for_each(lines, &LineSink::finish);
    mounts.require_all_files_read();
    if (exit.status == 0) {
        return std::nullopt;
    }
    const std::string output =
        last_lines.empty() ? "it printed nothing" : "its last output: " + join(last_lines, " | ");
    return Error::failed("the command exited with status {}: {}; {}", exit.status, shown, output)
        .with_hint(hint_for(*run.step, output));
}

/// With a single id every file seems to be root's, so giving one to root succeeds and leaves no
/// trace. Giving it to anybody else fails.
void require_no_lost_owner(const RunStep& step, const LayerMembers& members) {
    const auto changes_owners = [](const std::string& word) {
        return contains(word, "chown") || contains(word, "chgrp");
    };
    if (std::ranges::none_of(step.command, changes_owners)) {
        return;
    }
    members([](std::string_view name, const Entry& entry, const Content* /*content*/) {
        if (entry.owner != Owner()) {
            throw Error::failed(
                "with a single id, graft cannot tell whether the command changed the owner of /{}",
                name)
                .with_hint(
                    "build as root or with subordinate ids; with GPU checks, use --stage and 'graft check'");
        }
    });
}

}  // namespace

const Sandbox& CommandOptions::require_sandbox() const {
    if (refusal) {
        std::rethrow_exception(refusal);
    }
    if (!sandbox) {
        throw Error::failed("this build runs commands, and cannot do so here")
            .with_hint("use 'graft build'");
    }
    return *sandbox;
}

std::string describe_for_cache(const RunStep& step, const RunSettings& image,
                               const CommandOptions& options) {
    const RunSettings settings = settings_of(step, image);
    auto secrets_at_hand = transformed(secret_variables(step.secrets), &EnvList::value_type::first);
    for (const SecretMount& mount : step.secret_mounts) {
        secrets_at_hand.push_back(options.secrets.contains(mount.id) ? mount.id : "");
    }
    for (const SshMount& mount : step.ssh_mounts) {
        secrets_at_hand.push_back(options.ssh_agents.contains(mount.id) ? mount.id : "");
    }
    Step anywhere{.action = step};
    // Stages' numbers depend on the target. With a single id, owners come out differently.
    anywhere.for_each_stage([](std::size_t& number) { number = 0; });
    // What a command compiles for one model of GPU is of no use on another.
    const Strings gpus =
        transformed(step.gpu ? list_gpu_models() : std::vector<HostGpu>(),
                    [](const HostGpu& gpu) { return gpu.architecture + gpu.name; });
    return compact_json({kCurrentRules, portable_recipe("", {anywhere}), secrets_at_hand,
                         has_network(step, options), settings.user, settings.workdir,
                         ProcessDefaults::of(image).env, options.require_sandbox().has_single_id(),
                         gpus});
}

LayerMembers run_in_image(const CommandRun& run, const fs::path& directory,
                          const CommandOptions& options, Workspace& workspace) {
    const RunStep& step = *run.step;
    const Sandbox& sandbox = options.require_sandbox();
    const StepSecrets secrets(step, options.secrets, directory / "secrets", sandbox,
                              workspace.reporter());
    const WritableLayer changes{.directory = directory, .is_throw_away = true};
    UpperDirectory upper{.path = changes.upper(), .format = sandbox.tree_format()};
    ContainerRequest request{.options = options.container,
                             .default_network = plan_network(options.network, NetworkAccess::Host)};
    request.options.network = step.network;
    if (step.gpu) {
        request.options.gpus.emplace();
        request.devices = find_devices(request.options);
    }
    std::optional<Error> failure;
    {
        const auto gpus = GpuReservation::shared(gpus_within(request.devices, request.options),
                                                 "the build", &workspace.reporter());
        const StepMounts mounts(run, directory / "mounts", options, workspace);
        request.options.volumes =
            concatenated(concatenated(run.volumes, mounts.volumes()), secrets.volumes());
        IdleContainer container(mount_image(*run.layers, changes, {}, sandbox, workspace),
                                settings_of(step, *run.image), request, sandbox, workspace);
        upper.mount_points = transformed(container.mount_points(), [&](const ImagePath& path) {
            return run.files.resolve(path);
        });
        upper.user = container.process().named_account.owner;
        failure = execute(run, secrets, mounts, container, workspace.reporter());
    }
    if (failure) {
        run.on_failure({.upper = upper,
                        .settings = settings_of(step, *run.image),
                        .secrets = secrets.values()});
        throw Error(*failure);
    }
    LayerMembers members = read_upper_directory(upper, run.files);
    if (sandbox.has_single_id()) {
        require_no_lost_owner(step, members);
    }
    require_no_secret_in(members, secrets.values(), "remove it from there in the same step");
    return members;
}

bool has_network(const RunStep& step, const CommandOptions& options) {
    return (step.network == Network::Default ? options.network : step.network) != Network::None;
}

}  // namespace graft
