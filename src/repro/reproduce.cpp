#include "repro/reproduce.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "checks/runner/check_runner.hpp"
#include "checks/runner/tools.hpp"
#include "containers/control.hpp"
#include "containers/given_secrets.hpp"
#include "repro/old_containers.hpp"
#include "runtime/devices/gpus.hpp"
#include "runtime/sandboxed_workspace.hpp"
#include "runtime/secrets.hpp"
#include "store/docker/hand_over.hpp"
#include "support/text/encoding.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

ContainerOptions typed_options(const ReproRequest& request) {
    ContainerOptions options;
    apply_container_flags(request.flags, ".", options);
    return options;
}

/// Asks for all the GPUs, if no flag chooses and the machine has any.
RunRequest run_request_for(const ReproSubject& subject, const ReproRequest& request,
                           Reporter& reporter) {
    RunRequest run{request_for(subject.cell, subject.settings)};
    run.secrets = secret_variables(subject.settings_with_cell().secrets);
    run.entrypoint = request.entrypoint.value_or("");
    run.streams = request.streams;
    apply_container_flags(request.flags, ".", run.options);
    // The recipe's variables go below the cell's, as in a check, and the user's go on top.
    run.options.process.env = subject.settings.options.process.env;
    run.options.process.env_files = subject.settings.options.process.env_files;
    run.overrides = typed_options(request).process;
    if (!run.overrides.workdir.empty()) {
        run.workdir.clear();  // the user's own -w wins over a cell's directory
    }
    try {
        if (!run.options.gpus) {
            find_devices({.gpus = GpuRequest()});
            run.options.gpus.emplace();
        }
    } catch (const Error& error) {
        if (subject.cells.empty() || std::ranges::any_of(subject.cells, &Check::gpu)) {
            reporter.warn("going on without a GPU: " + describe_with_hint(error));
        }
    }
    return run;
}

std::string container_name_for(const ReproSubject& subject, const ReproRequest& request) {
    return request.name.empty() ? subject.container_name : request.name;
}

Strings command_for(const ReproRequest& request, const RootedDirectory& root) {
    if (!request.command.empty() || request.entrypoint) {
        return request.command;
    }
    return {root.open_regular("/bin/bash") ? "/bin/bash" : "/bin/sh"};
}

/// Lists the volumes that override the recipe's `-v` flags. The user's own come last, and so win.
std::vector<Volume> volumes_for(const ReproSubject& subject, const ReproRequest& request,
                                const fs::path& directory, const std::optional<Owner>& owner,
                                Workspace& workspace) {
    std::vector<Volume> volumes =
        MountSources({}, workspace).place(subject.settings_with_cell().mounts, directory, owner);
    if (subject.is_cell) {
        write_tools(directory / "tools", "[]");  // a known-bad test may be the one to reproduce
        volumes.push_back(tools_volume(directory / "tools"));
    }
    append(volumes, typed_options(request).volumes);
    return volumes;
}

Outcome join_running(const Container& container, const ReproSubject& subject,
                     const ReproRequest& request, Reporter& reporter,
                     const std::function<Attachment()>& connect) {
    ContainerOptions options;
    const EnvList secrets = secret_variables(subject.settings_with_cell().secrets);
    GivenSecrets(container).note_declared(secrets);
    for (const auto& [name, value] : secrets) {
        options.process.env.push_back(name);
    }
    apply_container_flags(request.flags, ".", options);
    reporter.note(
        "joining {}; this ends when its first shell does{}", container.record().name,
        request.flags.empty() ? "" : "; of the flags, only -e, --env-file, -u and -w apply");
    return exec(container,
                {.options = options.process,
                 .command = command_for(request, root_of(require_running(container))),
                 .streams = request.streams},
                connect());
}

/// The container's files may be of another id mapping, and so out of reach.
void erase_or_warn(const Container& container, Reporter& reporter) {
    try {
        container.erase();
    } catch (const Error& error) {
        reporter.warn("{}; 'graft gc' clears it", error.what());
    }
}

/// Spells each flag as `--NAME=VALUE`, leaving out those that `hand_to_docker` works out itself.
Strings without_gpus_and_volumes(const Strings& words) {
    Strings kept;
    ContainerOptions unused;
    std::vector<Flag> flags = container_flags(unused, ".");
    for (Flag& flag : flags) {
        flag.apply = [&kept, name = flag.name](const std::string& value) {
            if (!is_one_of(name, {"gpus", "volume", "mount", "tmpfs"})) {
                kept.push_back(fmt::format("--{}={}", name, value));
            }
        };
    }
    parse_flags(words, flags, FlagsEnd::AtFirstOperand);
    return kept;
}

/// Docker's own `--gpus` does not find AMD's.
Strings docker_flags_for(const GpuRequest& request) {
    if (find_amd_gpus().empty()) {
        const std::string count = request.count ? std::to_string(*request.count) : "all";
        return {"--gpus=" + (request.ids.empty()
                                 ? count
                                 : fmt::format("\"device={}\"", join(request.ids, ",")))};
    }
    const DeviceSet devices = find_devices({.gpus = request});
    Strings flags = transformed(
        devices.nodes, [](const DeviceNode& node) { return "--device=" + node.host.native(); });
    for (const std::string& group : devices.groups) {
        flags.push_back("--group-add=" + group);
    }
    return flags;
}

}  // namespace

Outcome reproduce(const ReproSubject& subject, const ReproRequest& request, const fs::path& home,
                  Reporter& reporter, const std::function<Attachment()>& connect) {
    const std::string name = container_name_for(subject, request);
    Container::clear_remains(home);
    const std::optional<Container> earlier = Container::find_named(home, name);
    if (const std::string made_for = earlier ? earlier->record().subject : "";
        made_for != subject.container_name && (made_for.empty() || !request.fresh)) {
        Container::require_free_name(home, name);
    }
    if (earlier && earlier->process() && !request.fresh) {
        return join_running(*earlier, subject, request, reporter, connect);
    }
    RunRequest run = run_request_for(subject, request, reporter);
    // The ports of an earlier container are free only once that has been stopped.
    require_network_for(earlier ? ContainerOptions{.network = run.options.network} : run.options);
    const DeviceSet devices = find_devices(run.options);
    const bool resumes = earlier && !request.fresh;
    if (earlier) {
        stop(*earlier, {});
    }
    const Sandbox sandbox =
        resumes ? sandbox_of(*earlier) : Sandbox::enter(mapping_for(run.options));
    require_possible_options(run.options, sandbox);
    if (!sandbox.is_real_root() && !sandbox.has_single_id() &&
        mapping_for(run.options) == IdMapping::Single) {
        reporter.warn(
            "this container has subordinate ids, which lose your own ids and your access to the devices; --fresh fixes that");
    }
    Launch launch = [&] {
        Workspace workspace(home, reporter);
        if (earlier && resumes) {
            reporter.note("returning to {}, with your edits; --fresh starts over", name);
            return Launch(*earlier, earlier->lock_start(), sandbox, workspace);
        }
        const Image image = subject.obtain({.unpack = sandbox.tree_format(),
                                            .commands = {.sandbox = sandbox},
                                            .keeps_failures = true},
                                           workspace);
        if (earlier) {  // only now is there an image to take the old container's place
            erase_or_warn(*earlier, reporter);
        }
        reporter.note("starting {} from {}", name, image.digest().str());
        return Launch({.name = name,
                       .image = subject.image_name,
                       .auto_remove = request.auto_remove,
                       .subject = subject.container_name,
                       .settings = subject.settings_with_cell(),
                       .notice = subject.notice},
                      image, sandbox, workspace);
    }();
    if (!resumes) {
        Workspace workspace(home, reporter);
        clear_containers_of_old_drafts(launch.container(), workspace);
    }
    run.command = command_for(request, launch.root());
    if (subject.is_cell || !subject.settings.mounts.empty()) {
        // The copies are part of the container, so edits to them last as long as it does.
        run.place_volumes = [&](const Owner& owner) {
            Workspace workspace(home, reporter);
            return volumes_for(subject, request, launch.container().directory() / "mounts", owner,
                               workspace);
        };
    }
    launch.configure(run, devices, reporter);
    if (!subject.settings.flags.empty()) {
        reporter.note("with " + join_shell_words(subject.settings.flags));
    }
    if (!subject.notice.empty()) {
        reporter.note(subject.notice);
    }
    launch.await_gpus(reporter);
    return launch.run(connect());
}

Strings hand_to_docker(const ReproSubject& subject, const ReproRequest& request,
                       const fs::path& home, Reporter& reporter) {
    const RunRequest run = run_request_for(subject, request, reporter);
    SandboxedWorkspace entered(
        subject.runs_commands ? std::optional(IdMapping::Widest) : std::nullopt, home, reporter);
    Workspace& workspace = entered.workspace();
    const Image image = subject.obtain({.commands = {.sandbox = entered.sandbox()}}, workspace);
    const Reference name = Reference::parse("graft-repro:" + image.digest().brief());
    export_to_docker(image, {.place = InDaemon{name.repository}, .selector = name.selector}, {name},
                     workspace);

    Strings line{"docker", "run", request.command.empty() ? "-it" : "-i"};
    const auto add = [&](const Strings& words) { append(line, words); };
    add(request.auto_remove ? Strings{"--rm"}
                            : Strings{"--name", container_name_for(subject, request)});
    // Docker puts every -e above every --env-file, so a variable that the user sets is left out.
    // It expands nothing, so a variable that names itself is given the result.
    const EnvList typed = ProcessDefaults().overridden(run.overrides).env;
    const auto add_variables = [&](const EnvList& wanted, const EnvList& expanded) {
        for (const auto& [variable, value] : expanded) {
            if (find_variable(wanted, variable) && !find_variable(typed, variable)) {
                add({"-e", fmt::format("{}={}", variable, value)});
            }
        }
    };
    const ProcessDefaults inherited = ProcessDefaults::of(image.config.settings());
    add_variables(run.env, extend_env(inherited.env, run.env));
    add(without_gpus_and_volumes(subject.settings.flags));
    add_variables(run.cell_env, plan_defaults(inherited, run).env);
    for (const std::string& secret : subject.settings_with_cell().secrets) {
        add({"-e", secret});
    }
    add(without_gpus_and_volumes(request.flags));
    const fs::path copies = fs::temp_directory_path() / ("graft-repro-" + random_hex(6));
    if (subject.is_cell || !subject.settings.mounts.empty()) {
        checked(mkdir(copies.c_str(), 0700), "create", copies.native());
    }
    std::vector<Volume> volumes = run.options.volumes;
    append(volumes, volumes_for(subject, request, copies, std::nullopt, workspace));
    for (const auto& [target, volume] : by_target(volumes)) {  // Docker refuses a target twice
        add(as_flag(volume));
    }
    if (!subject.cell.workdir.empty()) {
        add({"-w", plan_workdir(image.config.settings().workdir, run)});
    }
    add(run.options.gpus ? docker_flags_for(*run.options.gpus) : Strings());
    add({"--entrypoint=" + request.entrypoint.value_or(""),
         name.repository.familiar() + name.selector.suffix()});
    add(request.command.empty() && !request.entrypoint
            ? Strings{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}
            : request.command);
    return line;
}

}  // namespace graft
