#include "containers/control.hpp"

#include "containers/given_secrets.hpp"
#include "containers/pause.hpp"
#include "support/vectors.hpp"

namespace graft {

Sandbox sandbox_of(const Container& container) {
    if (const auto process = container.process()) {
        return Sandbox::join(process->pid());
    }
    const std::string& needed = container.record().id_mapping;
    Sandbox sandbox =
        Sandbox::enter(needed == Sandbox::kSingleId ? IdMapping::Single : IdMapping::Widest);
    if (sandbox.tree_format().id_mapping != needed) {
        throw Error::failed("the container {} was made with the id mapping '{}', and this is '{}'",
                            container.record().name, needed, sandbox.tree_format().id_mapping)
            .with_hint("run this as the user who made it, with the same subordinate ids");
    }
    return sandbox;
}

HostProcess require_running(const Container& container) {
    if (auto process = container.process()) {
        return *std::move(process);
    }
    throw Error::bad_input("the container {} is not running", container.record().name)
        .with_hint("'graft logs' shows what it said, and 'graft start' starts it again");
}

Outcome exec(const Container& container, const ExecRequest& request,
             const std::optional<Attachment>& attachment) {
    const HostProcess first = require_running(container);
    GivenSecrets(container).note_variables(ProcessDefaults().overridden(request.options).env);
    const Sandbox sandbox = Sandbox::join(first.pid());
    resume_if_left_paused(container);
    const FaultGuard files(container);
    const ProcessDefaults& usual = container.record().process;
    // The root is not held open, since that would keep the container's mount busy.
    require_possible_user(request.options.user, usual.user, root_of(first), sandbox);
    ProcessSpec spec = plan_process(request.command, usual.overridden(request.options),
                                    request.streams.terminal, root_of(first), sandbox);
    spec.command = concatenated(container.record().exec_launcher, spec.command);
    if (is_hosts_user(spec, sandbox)) {
        if (container.record().switches_user) {
            spec.command = command_under_ids(spec);
        } else if (!request.options.user.empty() && request.options.user != usual.user) {
            throw Error::bad_input("graft cannot honour --user {} in this container",
                                   request.options.user)
                .with_hint(
                    "give it to 'graft run' too, or leave it out: root in the container is you");
        }
    }
    Start start = Runc(container.directory()).exec(spec, request.streams.input && attachment);
    if (const auto* failure = std::get_if<StartFailure>(&start)) {
        return files.judge(*failure);
    }
    auto& process = std::get<ContainerProcess>(start);
    if (!attachment) {
        discard_in_background(process.output, process.errors);
        return 0;
    }
    return files.judge(relay(std::move(process), *attachment).status);
}

void send_signal(const Container& container, int signal) {
    const HostProcess process = require_running(container);
    if (signal == SIGKILL) {
        stop(container, {});
    } else {
        process.signal(signal);
    }
}

void stop(const Container& container, std::chrono::seconds grace) {
    if (const auto process = container.process()) {
        resume_if_left_paused(container);
        const int signal = parse_signal(container.record().stop_signal);
        const bool may_end = grace.count() > 0 && process->listens_for(signal);
        if (may_end) {
            process->signal(signal);
        }
        if (!may_end || !process->ends_within(grace)) {
            process->signal(SIGKILL);
        }
        constexpr std::chrono::minutes kLongestDeath{2};
        if (!process->ends_within(kLongestDeath)) {
            throw Error::failed("the container {} does not die", container.record().name)
                .with_hint(
                    "one of its processes is stuck in the kernel, as on a hung GPU or file server");
        }
    }
    container.await_clean_up();
}

}  // namespace graft
