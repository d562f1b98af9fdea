#include "repro/reproduce.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "checks/runner/mount_sources.hpp"
#include "checks/runner/tools.hpp"
#include "containers/control.hpp"
#include "containers/given_secrets.hpp"
#include "runtime/devices/gpus.hpp"
#include "runtime/secrets.hpp"
#include "store/docker/hand_over.hpp"
#include "support/text/encoding.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

using Strings = std::vector<std::string>;

/// With all the GPUs, if no flag chooses and there are any to be had.
ContainerOptions options_for(const ReproSubject& subject, const ReproRequest& request,
                             Reporter& reporter) {
    ContainerOptions options = subject.settings.options;
    apply_container_flags(request.flags, ".", options);
    if (!options.gpus) {
        best_effort(
            [&] {
                find_devices({.gpus = GpuRequest()});
                options.gpus.emplace();
            },
            [&](const Error& error) {
                reporter.warn("going on without a GPU: " + with_hint(error));
            });
    }
    return options;
}

std::string container_name_for(const ReproSubject& subject, const ReproRequest& request) {
    return request.name.empty() ? subject.container_name : request.name;
}

/// Empty for the image's. The user's own `-w` wins over a cell's.
std::string workdir_for(const ReproSubject& subject, const RunSettings& image,
                        const ContainerOptions& options) {
    const std::string& given = options.process.workdir;
    if (subject.workdir.empty() || given != subject.settings.options.process.workdir) {
        return given;
    }
    return ImagePath()
        .navigate(given.empty() ? image.workdir : given)
        .navigate(subject.workdir)
        .str();
}

Strings command_for(const ReproRequest& request, const RootedDirectory& root) {
    if (!request.command.empty() || request.entrypoint) {
        return request.command;
    }
    return {root.open_regular("/bin/bash") ? "/bin/bash" : "/bin/sh"};
}

std::vector<Volume> volumes_for(const ReproSubject& subject, const fs::path& directory,
                                const std::optional<Owner>& owner, Workspace& workspace) {
    std::vector<Volume> volumes =
        MountSources({}, workspace).place(subject.settings.mounts, directory, owner);
    if (subject.is_cell) {
        write_tools(directory / "tools", "[]");  // a known-bad test may be the one to reproduce
        volumes.push_back({.host = fs::absolute(directory / "tools"),
                           .target = ImagePath::parse(kToolsDirectory),
                           .read_only = true});
    }
    return volumes;
}

/// The copies are part of the container, so edits to them last as long as it does.
void add_mounts_and_workdir(const ReproSubject& subject, const Launch& launch,
                            const Sandbox& sandbox, const fs::path& home, Reporter& reporter,
                            ContainerOptions& options) {
    const ProcessDefaults settings =
        ProcessDefaults::of(launch.image_settings()).overridden({.user = options.process.user});
    options.process.workdir = workdir_for(subject, launch.image_settings(), options);
    if (subject.is_cell || !subject.settings.mounts.empty()) {
        Workspace workspace(home, reporter);
        const Owner owner = plan_process({}, settings, false, launch.root(), sandbox).account.owner;
        const auto volumes =
            volumes_for(subject, launch.container().directory() / "mounts", owner, workspace);
        options.volumes.insert(options.volumes.begin(), volumes.begin(), volumes.end());
    }
}

Outcome join_running(const Container& container, const ReproSubject& subject,
                     const ReproRequest& request, Reporter& reporter,
                     const std::function<Attachment()>& connect) {
    ContainerOptions options;
    const EnvList secrets = secret_variables(subject.settings.secrets);
    GivenSecrets(container).note_declared(secrets);
    for (const auto& [name, value] : secrets) {
        options.process.env.push_back(name);
    }
    apply_container_flags(request.flags, ".", options);
    reporter.note(fmt::format(
        "joining {}; this ends when its first shell does{}", container.record().name,
        request.flags.empty() ? "" : "; of the flags, only -e, --env-file, -u and -w apply"));
    return exec(container,
                {.options = options.process,
                 .command = command_for(request, root_of(require_running(container))),
                 .streams = request.streams},
                connect());
}

Strings without_gpus_flag(Strings flags) {
    for (auto flag = flags.begin(); flag != flags.end();) {
        const std::ptrdiff_t words = *flag == "--gpus" ? 2 : 1;
        flag = flag->starts_with("--gpus") ? flags.erase(flag, flag + words) : flag + 1;
    }
    return flags;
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
    Strings flags;
    for (const DeviceNode& node : devices.nodes) {
        flags.push_back("--device=" + node.host.native());
    }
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
    RunRequest run{.options = options_for(subject, request, reporter),
                   .env = subject.settings.env,
                   .secrets = secret_variables(subject.settings.secrets),
                   .entrypoint = request.entrypoint.value_or(""),
                   .streams = request.streams};
    const DeviceSet devices = find_devices(run.options);
    const bool resumes = earlier && !request.fresh;
    if (earlier) {
        stop(*earlier, {});
    }
    const Sandbox sandbox =
        resumes ? sandbox_of(*earlier) : Sandbox::enter(mapping_for(run.options));
    if (!sandbox.is_real_root() && !sandbox.has_single_id() &&
        mapping_for(run.options) == IdMapping::Single) {
        reporter.warn(
            "this container has subordinate ids, which lose your access to the devices; --fresh mends that");
    }
    Launch launch = [&] {
        Workspace workspace(home, reporter);
        if (earlier && resumes) {
            reporter.note(
                fmt::format("returning to {}, with your edits; --fresh starts over", name));
            return Launch(*earlier, earlier->lock_start(), sandbox, workspace);
        }
        const Image image = subject.obtain(
            {.unpack = sandbox.tree_format(), .commands = {.sandbox = sandbox}}, workspace);
        if (earlier) {
            // Only now is there something to take its place. Its files may be of another id
            // mapping.
            best_effort([&] { earlier->erase(); },
                        [&](const Error& error) {
                            reporter.warn(fmt::format("{}; 'graft gc' clears it", error.what()));
                        });
        }
        reporter.note(fmt::format("starting {} from {}", name, image.digest().str()));
        return Launch({.name = name,
                       .image = subject.image_name,
                       .auto_remove = request.auto_remove,
                       .subject = subject.container_name,
                       .settings = subject.settings,
                       .notice = subject.notice},
                      image, sandbox, workspace);
    }();
    run.command = command_for(request, launch.root());
    add_mounts_and_workdir(subject, launch, sandbox, home, reporter, run.options);
    launch.configure(run, devices, reporter);
    if (!subject.settings.flags.empty()) {
        reporter.note("with " + join_shell_words(subject.settings.flags));
    }
    if (!subject.notice.empty()) {
        reporter.note(subject.notice);
    }
    return launch.run(connect());
}

Strings hand_to_docker(const ReproSubject& subject, const ReproRequest& request,
                       const fs::path& home, Reporter& reporter) {
    const ContainerOptions options = options_for(subject, request, reporter);
    const auto sandbox =
        subject.runs_commands ? std::optional(Sandbox::enter(IdMapping::Widest)) : std::nullopt;
    Workspace workspace(home, reporter);
    const Image image = subject.obtain({.commands = {.sandbox = sandbox}}, workspace);
    const Reference name = Reference::parse("graft-repro:" + image.digest().brief());
    export_to_docker(image, {.place = InDaemon{name.repository}, .selector = name.selector}, name,
                     workspace);

    Strings line{"docker", "run", request.command.empty() ? "-it" : "-i"};
    const auto add = [&](const Strings& words) {
        line.insert(line.end(), words.begin(), words.end());
    };
    add(request.auto_remove ? Strings{"--rm"}
                            : Strings{"--name", container_name_for(subject, request)});
    for (const auto& [variable, value] : subject.settings.env) {
        add({"-e", fmt::format("{}={}", variable, value)});
    }
    for (const std::string& secret : subject.settings.secrets) {
        add({"-e", secret});
    }
    const fs::path copies = fs::temp_directory_path() / ("graft-repro-" + random_hex(6));
    if (subject.is_cell || !subject.settings.mounts.empty()) {
        checked(mkdir(copies.c_str(), 0700), "create", copies.native());
    }
    for (const Volume& volume : volumes_for(subject, copies, std::nullopt, workspace)) {
        add({"-v", fmt::format("{}:{}{}", volume.host.native(), volume.target.str(),
                               volume.read_only ? ":ro" : "")});
    }
    for (const Strings& flags : {subject.settings.flags, request.flags}) {
        add(without_gpus_flag(flags));
    }
    add(subject.workdir.empty()
            ? Strings()
            : Strings{"-w", workdir_for(subject, image.config.settings(), options)});
    add(options.gpus ? docker_flags_for(*options.gpus) : Strings());
    add({"--entrypoint=" + request.entrypoint.value_or(""),
         name.repository.familiar() + name.selector.suffix()});
    add(request.command.empty() && !request.entrypoint
            ? Strings{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}
            : request.command);
    return line;
}

}  // namespace graft
