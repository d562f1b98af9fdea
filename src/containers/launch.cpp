#include "containers/launch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "containers/given_secrets.hpp"
#include "containers/log.hpp"
#include "init/as_init.hpp"
#include "init/as_user.hpp"
#include "lazy/profile_book.hpp"
#include "runtime/bundle.hpp"
#include "runtime/devices/gpu_reservation.hpp"
#include "runtime/init_program.hpp"
#include "runtime/network/private_network.hpp"
#include "runtime/volume_store.hpp"
#include "support/text/strings.hpp"
#include "support/threads/cancel.hpp"

namespace graft {
namespace {

std::string own_hostname() {
    utsname system{};
    uname(&system);
    return std::data(system.nodename);
}

void clear_up(const Container& container, int status) {
    try {
        container.note_exit(status);
    } catch (const Error&) {
        // Ignored: the container has been removed, or the disk is full.
    }
    try {
        if (container.record().auto_remove) {
            container.erase();
            return;
        }
    } catch (const Error&) {
        // Ignored: the container has been removed, or `gc` clears what is left.
    }
    Runc(container.directory()).remove();
}

GpuReservation share_gpus_of(const Container& container, Reporter* reporter) {
    return GpuReservation::shared(container.record().gpus, container.record().name, reporter);
}

/// The caller holds the container's lock.
Outcome supervise(const Container& container, Attachment attachment,
                  const std::function<void()>& on_start) {
    LogSink output(container, LogSink::Stream::Output, attachment.output.sink);
    LogSink errors(container, LogSink::Stream::Errors, attachment.errors.sink);
    attachment.output.sink = &output;
    attachment.errors.sink = &errors;
    const Runc runc(container.directory());
    const FaultGuard files(container);
    std::optional<PrivateNetwork> network;
    if (container.record().network == NetworkAccess::Private) {
        network.emplace(container.directory(), container.record().ports);
    }
    Start start = runc.run(container.record().streams);
    if (const auto* failure = std::get_if<StartFailure>(&start)) {
        runc.remove();
        return files.judge(*failure);
    }
    auto& process = std::get<ContainerProcess>(start);
    int status = 0;
    try {
        if (network) {
            network->outlive_us_for(process.process);
        }
        container.note_start(process.process);
        on_start();
        status = relay(std::move(process), attachment).status;
    } catch (...) {
        clear_up(container, 128 + SIGKILL);
        throw;
    }
    network.reset();
    const Outcome outcome = files.judge(status);
    if (const auto* fault = std::get_if<StartFailure>(&outcome)) {
        status = fault->status;
        LogSink(container, LogSink::Stream::Errors, nullptr)
            .write("error: " + fault->reason + "\n");
    }
    clear_up(container, status);
    return outcome;
}

/// Says "STATUS REASON" on `report`, or "0" once the container runs.
[[noreturn]] void become_supervisor(const fs::path& directory, Fd report) {
    const auto say = [&](int status, std::string_view reason) {
        try {
            write_all(report.get(), fmt::format("{} {}", status, reason), "a pipe");
        } catch (const Error&) {
            // Ignored: the container runs on even if its starter has gone.
        }
        report.close();
    };
    try {
        setsid();
        fs::current_path("/");
        const Fd nothing = open_file("/dev/null", O_RDWR);
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
            dup2(nothing.get(), stream);
        }
        const Container container(directory);
        const FileLock lock = container.lock();
        const auto gpus = share_gpus_of(container, nullptr);
        const SignalCatcher signals;
        const Outcome outcome = supervise(container, {.signals = &signals}, [&] { say(0, ""); });
        if (const auto* failure = std::get_if<StartFailure>(&outcome)) {
            say(failure->status, failure->reason);
        }
    } catch (const Error& error) {
        say(kOwnFailure, describe_with_hint(error));
    } catch (const std::exception& error) {
        say(kOwnFailure, error.what());
    }
    _exit(0);
}

}  // namespace

void require_network_for(const ContainerOptions& options) {
    if (plan_network(options.network, NetworkAccess::Private) == NetworkAccess::Private) {
        PrivateNetwork::require_possible();
        with_free_host_ports(options.ports);
    }
}

bool is_hosts_user(const ProcessSpec& process, const Sandbox& sandbox) {
    const std::uint32_t uid = process.named_account.owner.uid;
    return uid != 0 && uid == sandbox.single_user();
}

Strings command_under_ids(const ProcessSpec& process) {
    return concatenated(switching_launcher(init::kUnderIds, process.named_account.owner),
                        process.command);
}

Launch::Discard::~Discard() {
    try {
        if (container != nullptr) {
            container->erase();
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `gc` clears what is left
    }
}

Launch::Launch(ContainerRecord record, const Image& image, Sandbox sandbox, Workspace& workspace)
    : container_([&] {
          record.created = now();
          record.id_mapping = sandbox.tree_format().id_mapping;
          return Container::create(std::move(record), image, workspace.store());
      }()),
      sandbox_(std::move(sandbox)) {
    if_abandoned_.container = &container_;
    start_lock_.emplace(container_.lock_start());
    mount(image, workspace);
}

Launch::Launch(Container container, FileLock start_lock, Sandbox sandbox, Workspace& workspace)
    : container_(std::move(container)),
      sandbox_(std::move(sandbox)),
      start_lock_(std::move(start_lock)) {
    mount(container_.image(workspace), workspace);
}

void Launch::mount(const Image& image, Workspace& workspace) {
    if (container_.process()) {
        throw Error::bad_input("the container {} is running", container_.record().name);
    }
    lock_.emplace(container_.lock());
    container_.stop_layer_server();
    home_ = workspace.store().home();
    image_settings_ = image.config.settings();
    // A container that is thrown away at its end is filled in only if it turns out to last.
    constexpr int kQuietIfKept = 3;
    constexpr int kQuietIfRemoved = 30;
    Serving serving{.quiet_seconds_before_filling =
                        container_.record().auto_remove ? kQuietIfRemoved : kQuietIfKept};
    if (prepare_to_run(image, sandbox_, workspace)) {
        serving.profile = ProfileBook(image, workspace).all();
    }
    root_ =
        mount_image(image.layers, container_.changes(), std::move(serving), sandbox_, workspace);
}

void Launch::configure(RunRequest request, const DeviceSet& devices, Reporter& reporter) {
    const ContainerOptions& options = request.options;
    ContainerRecord record = container_.record();
    record.streams = request.streams;
    record.stop_signal = image_settings_.stop_signal;
    record.entrypoint = image_settings_.entrypoint;
    if (request.entrypoint) {
        record.entrypoint.assign(request.entrypoint->empty() ? 0 : 1, *request.entrypoint);
    }
    record.cmd =
        request.command.empty() && !request.entrypoint ? image_settings_.cmd : request.command;
    if (record.command().empty()) {
        throw Error::bad_input("there is no command to run").with_hint("name one after the image");
    }
    require_possible_user(options.process.user, image_settings_.user, root(), sandbox_);
    request.command = record.command();
    request.devices = devices;
    request.default_hostname =
        options.network == Network::Host ? own_hostname() : container_.short_id();
    request.default_network = NetworkAccess::Private;
    ContainerSpec spec = plan_container(image_settings_, request, root(), sandbox_);
    VolumeStore(home_).place(spec.options.volumes, container_.directory(), root());
    record.process = spec.defaults;
    record.volumes = spec.options.volumes;
    record.gpus = gpus_within(devices, options);
    record.labels = request.labels;
    record.labels.insert(image_settings_.labels.begin(), image_settings_.labels.end());
    record.network = spec.network;
    record.ports = with_free_host_ports(
        spec.network == NetworkAccess::Private ? options.ports : std::vector<PublishedPort>());
    if (record.ports.size() < options.ports.size()) {
        reporter.warn("-p has no effect without the container's own network");
    }
    choose_launchers(spec, !options.process.user.empty() || !request.overrides.user.empty(),
                     reporter);
    record.switches_user = spec.switches_user;
    record.exec_launcher = limiting_launcher(spec.options.ulimits);
    record.mount_points =
        write_bundle(spec, root_->path(), container_.directory(), sandbox_, reporter);
    if (!record.auto_remove) {
        InputFile(container_.directory() / "config.json").sync();  // `start` cannot make it again
    }
    container_.update(std::move(record));
    secrets_ = request.secrets;
    GivenSecrets(container_).note_declared(secrets_);
}

void Launch::choose_launchers(ContainerSpec& spec, bool names_user, Reporter& reporter) const {
    Strings& command = spec.process.command;
    if (spec.options.has_init) {
        command = concatenated(Strings{kInitProgram, std::string(init::kAsInit)}, command);
    }
    // An image's user stays root with a single id, even if the host's user has the same number.
    if (names_user && is_hosts_user(spec.process, sandbox_)) {
        command = command_under_ids(spec.process);
        allow_switching_users(spec);
        if (!spec.options.groups.empty()) {
            reporter.warn(
                "--group-add has no effect with your own id: the container has your groups and no others");
        }
    } else if (sandbox_.has_single_id() &&
               (!spec.defaults.user.empty() || !spec.options.groups.empty())) {
        reporter.warn(
            "with a single id the container runs as root, who is you, with your groups and no others");
    }
    if (spec.options.has_init || spec.switches_user ||
        !limiting_launcher(spec.options.ulimits).empty()) {
        add_init_program(container_.directory(),
                         container_.record().auto_remove ? Durability::Cache : Durability::Synced,
                         spec);
    }
}

void Launch::await_gpus(Reporter& reporter) {
    gpus_ = share_gpus_of(container_, &reporter);
}

Outcome Launch::run(const Attachment& attachment) {
    throw_if_cancelled();
    std::optional<TemporaryVariables> secrets(std::in_place, container_.directory(), secrets_);
    return supervise(container_, attachment, [&] {
        secrets.reset();
        if_abandoned_.container = nullptr;
        root_.reset();
        start_lock_.reset();
    });
}

Outcome Launch::detach() {
    throw_if_cancelled();
    lock_.reset();
    const CommandResult result =
        run_command({.arguments = {"/proc/self/exe", kSuperviseCommand, container_.directory()},
                     .cancellable = false});
    if (result.status != 0) {
        return StartFailure{.status = result.status,
                            .reason = std::string(trim(result.out + result.err))};
    }
    if_abandoned_.container = nullptr;
    return 0;
}

Outcome supervise_in_background(const fs::path& directory) {
    closefrom(STDERR_FILENO + 1);  // a CI step does not end while one of its pipes is held open
    Pipe report = make_pipe();
    if (checked(fork(), "start", "the supervisor") == 0) {
        report.reader.close();
        become_supervisor(directory, std::move(report.writer));
    }
    report.writer.close();
    std::string text(4 * kKiB, '\0');
    text.resize(static_cast<std::size_t>(checked(
        read(report.reader.get(), text.data(), text.size()), "hear from", "the supervisor")));
    const Cut parts = cut(text, " ");
    const auto status = static_cast<int>(parse_unsigned(parts.before).value_or(kOwnFailure));
    return status == 0 ? Outcome(0)
                       : StartFailure{.status = status, .reason = std::string(parts.after)};
}

}  // namespace graft
