#include "runtime/network/private_network.hpp"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <future>

#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/os/process.hpp"
#include "support/os/unix_socket.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

constexpr const char* kSlirp = "slirp4netns";
constexpr const char* kSlirpSocket = "network.socket";
/// slirp4netns holds a lock on its log for as long as it lives.
constexpr const char* kSlirpLog = "network.log";
constexpr const char* kTunDevice = "/dev/net/tun";

/// Only the thread that makes a namespace enters it, so that is a thread of its own.
Fd make_network_namespace() {
    const auto make = [] {
        checked(unshare(CLONE_NEWNET), "make", "a network namespace");
        // As in Docker, any user may listen on a low port. A read-only /proc/sys forbids that.
        if (const Fd setting(
                open("/proc/sys/net/ipv4/ip_unprivileged_port_start", O_WRONLY | O_CLOEXEC));
            setting) {
            write_all(setting.get(), "0", "the lowest unprivileged port");
        }
        return open_file("/proc/thread-self/ns/net", O_RDONLY);
    };
    return std::async(std::launch::async, make).get();
}

void forward_port(const PublishedPort& port, const fs::path& socket) {
    const Fd connection = connect_to(socket);
    const Json arguments = {{"proto", port.protocol},
                            {"host_addr", port.host_address},
                            {"host_port", port.host_port},
                            {"guest_port", port.port}};
    write_all(connection.get(),
              compact_json({{"execute", "add_hostfwd"}, {"arguments", arguments}}), kSlirp);
    shutdown(connection.get(), SHUT_WR);
    const std::string reply = read_all(*read_descriptor(connection.get(), kSlirp), kMiB);
    if (!Json::parse(reply, nullptr, false).contains("return")) {
        throw Error::failed("cannot publish {}: the port is in use, or not this user's to take",
                            port.outside());
    }
}

/// Each of the container's connections takes one of the process's descriptors.
void allow_many_connections(const HostProcess& slirp) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    prlimit(slirp.pid(), RLIMIT_NOFILE, &files, nullptr);
}

bool is_listening(const Fd& socket) {
    int listens = 0;
    socklen_t size = sizeof listens;
    return getsockopt(socket.get(), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 &&
           listens != 0;
}

/// Changes two settings for which slirp4netns has no option. A failure costs only time.
void tune_descriptors(const HostProcess& slirp) {
    std::error_code ignored;
    for (const fs::path& link :
         fs::directory_iterator(fmt::format("/proc/{}/fd", slirp.pid()), ignored)) {
        const Fd copy(
            static_cast<int>(syscall(SYS_pidfd_getfd, slirp.fd(), std::stoi(link.filename()), 0)));
        if (fs::read_symlink(link, ignored) == kTunDevice) {
            // The kernel takes tens of milliseconds to remove an interface, which slirp4netns's
            // exit would wait for. A persistent one goes with its namespace, in the background.
            ioctl(copy.get(), TUNSETPERSIST, 1UL);
        } else if (is_listening(copy)) {
            // With its queue of one, clients that connect together would wait for seconds.
            listen(copy.get(), SOMAXCONN);
        }
    }
}

}  // namespace

void PrivateNetwork::require_possible() {
    const auto refusal = [](std::string_view cause, std::string_view remedy) {
        return Error::failed("a container's own network needs {}", cause)
            .with_hint("{}, or add --network host to share the host's network and ports", remedy);
    };
    if (!find_program(kSlirp)) {
        throw refusal("slirp4netns, which is not on PATH",
                      "install it, as with 'apt-get install slirp4netns'");
    }
    if (access(kTunDevice, R_OK | W_OK) < 0) {
        throw refusal("/dev/net/tun, which this user cannot open",
                      "run 'sudo modprobe tun; sudo chmod 666 /dev/net/tun'");
    }
}

bool PrivateNetwork::is_up(const fs::path& bundle) {
    return FileLock::is_held(bundle / kSlirpLog);
}

PrivateNetwork::PrivateNetwork(const fs::path& bundle, const std::vector<PublishedPort>& ports)
    : link_(namespace_in(bundle)) {
    require_possible();
    namespace_ = make_network_namespace();
    remove_link();
    remove_tree(bundle / kSlirpSocket);
    fs::create_symlink(fmt::format("/proc/{}/fd/{}", getpid(), namespace_.get()), link_);
    try {
        const HostProcess& slirp = start(bundle, !ports.empty());
        for (const PublishedPort& port : ports) {
            forward_port(port, bundle / kSlirpSocket);
        }
        tune_descriptors(slirp);
    } catch (...) {
        end();
        throw;
    }
}

PrivateNetwork::~PrivateNetwork() {
    end();
}

void PrivateNetwork::remove_link() const noexcept {
    unlink(link_.c_str());
}

void PrivateNetwork::end() const noexcept {
    remove_link();
    if (slirp_) {
        slirp_->kill_and_reap();
    }
    if (keeper_) {
        keeper_->kill_and_reap();
    }
}

const HostProcess& PrivateNetwork::start(const fs::path& bundle, bool has_ports) {
    Strings arguments{kSlirp,
                      "--configure",
                      "--mtu=65520",
                      fmt::format("--cidr={}", kRange),
                      "--disable-host-loopback",
                      "--enable-seccomp",
                      "--exit-fd=0",
                      "--ready-fd=3",
                      "--netns-type=path"};
    if (has_ports) {
        arguments.push_back(fmt::format("--api-socket={}", kSlirpSocket));
    }
    append(arguments, Strings{namespace_in({}), "eth0"});
    const fs::path log_file = bundle / kSlirpLog;
    const Fd log = open_file(log_file, O_WRONLY | O_CREAT | O_TRUNC);
    // This waits for the slirp4netns of an earlier start, whose graft was killed, to end.
    checked(flock(log.get(), LOCK_EX), "lock", log_file.native());
    Pipe ready = make_pipe();
    const HostProcess& slirp =
        slirp_.emplace(spawn({.arguments = arguments, .directory = bundle, .has_own_session = true},
                             {lifeline_.reader.get(), log.get(), log.get(), ready.writer.get()}));
    ready.writer.close();
    allow_many_connections(slirp);
    if (std::array<char, 1> word{}; read_descriptor(ready.reader.get(), kSlirp)->read(word) == 0) {
        throw Error::failed("the container's network did not start: {}",
                            join(split_fields(read_file(log_file)), " "))
            .with_hint("add --network host to share the host's network and ports");
    }
    return slirp;
}

void PrivateNetwork::outlive_us_for(const HostProcess& process) {
    remove_link();
    if (const pid_t keeper = checked(fork(), "start", "the network's keeper"); keeper != 0) {
        keeper_.emplace(keeper);
        return;
    }
    // There may have been other threads, so nothing but system calls from here on.
    // With a session and a name of its own, the keeper outlives a kill of all that is graft's.
    setsid();
    prctl(PR_SET_NAME, "network-keeper");
    pollfd polled{.fd = dup2(process.fd(), 0), .events = POLLIN};
    dup2(lifeline_.writer.get(), 1);
    closefrom(2);
    while (poll(&polled, 1, -1) < 0) {
    }
    _exit(0);
}

}  // namespace graft
