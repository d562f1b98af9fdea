#include "runtime/container_options.hpp"

#include <algorithm>

#include "runtime/capabilities.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

Error refused(std::string_view text, std::string hint) {
    return Error::bad_input("graft cannot honour '{}'", text).with_hint(std::move(hint));
}

void add_device(const std::string& text, ContainerOptions& options) {
    if (!text.starts_with('/') && contains(text, '=')) {
        options.cdi_devices.push_back(text);
        return;
    }
    auto parts = split(text, ':');
    DeviceRequest device{.host = parts.front()};
    if (parts.size() > 1 && !parts.back().empty() &&
        parts.back().find_first_not_of("rwm") == std::string_view::npos) {
        device.permissions = parts.back();
        parts.pop_back();
    }
    if (parts.size() > 2 || !text.starts_with('/')) {
        throw refused(
            text, "write /dev/HOST[:/dev/CONTAINER][:rwm], or a CDI name such as nvidia.com/gpu=0");
    }
    device.target = ImagePath::parse(parts.back());
    options.devices.push_back(std::move(device));
}

GpuRequest parse_gpus(const std::string& quoted) {
    const std::string text = replace_all(quoted, "\"", "");
    std::string_view rest = text;
    const bool is_list = consume_prefix(rest, "device=");
    const bool is_count = !is_list && consume_prefix(rest, "count=");
    if (rest == "all") {
        return {};
    }
    if (const auto count = parse_unsigned(rest); count > 0 && !is_list) {
        return {.count = count};
    }
    GpuRequest request;
    for (const std::string_view id : split(rest, ',')) {
        if (is_count || !is_word(id, "-_:.")) {
            throw refused(text, "write all, a count, or a list such as device=0,1");
        }
        request.ids.emplace_back(id);
    }
    return request;
}

Ulimit parse_ulimit(const std::string& text) {
    // The resources are in the order of their numbers.
    const auto names = split(
        "cpu fsize data stack core rss nproc nofile memlock as locks sigpending msgqueue nice rtprio rttime",
        ' ');
    const Cut parts = cut(text, "=");
    const auto found = std::ranges::find(names, parts.before);
    if (found == names.end()) {
        throw refused(text, suggest(parts.before, names));
    }
    const auto number = [](std::string_view limit) {
        return limit == "-1" || limit == "unlimited" ? Ulimit::kUnlimited : parse_unsigned(limit);
    };
    const Cut limits = cut(parts.after, ":");
    const auto soft = number(limits.before);
    const auto hard = limits.found ? number(limits.after) : soft;
    if (!soft || !hard || *soft > *hard) {
        throw refused(text, "write NAME=SOFT[:HARD], with -1 for no limit");
    }
    return {.name = std::string(parts.before),
            .resource = static_cast<int>(found - names.begin()),
            .soft = *soft,
            .hard = *hard};
}

void apply_security_option(const std::string& text, ContainerOptions& options) {
    const std::string option = replace_all(text, ":", "=");
    if (is_one_of(option,
                  {"no-new-privileges", "no-new-privileges=true", "no-new-privileges=false"})) {
        options.no_new_privileges = !option.ends_with("false");
    } else if (option == "systempaths=unconfined") {
        options.unmasked_paths = true;
    } else if (is_one_of(option, {"seccomp=unconfined", "seccomp=builtin"})) {
        options.has_seccomp = option.ends_with("builtin");
    } else if (!is_one_of(option, {"apparmor=unconfined", "label=disable"})) {
        throw refused(text, "graft has one seccomp profile, and none for AppArmor or SELinux");
    }
}

Network parse_network(const std::string& text) {
    if (is_one_of(text, {"bridge", "default"})) {
        return Network::Bridge;
    }
    if (!is_one_of(text, {"host", "none"})) {
        throw refused(text, "use bridge, host or none");
    }
    return text == "host" ? Network::Host : Network::None;
}

/// Zero stands for no limit, here and for the memory.
std::optional<double> parse_cpus(const std::string& text) {
    constexpr double kLeast = 0.01;
    const auto cpus = parse_number(text);
    if (!cpus || (*cpus != 0 && *cpus < kLeast)) {
        throw refused(text, fmt::format("write a number, of at least {}", kLeast));
    }
    return *cpus == 0 ? std::nullopt : cpus;
}

void set_cpu_set(const std::string& text, CgroupLimits& limits) {
    limits.cpu_set = text;
    limits.highest_cpu = 0;
    for (const std::string_view range : split(text.empty() ? "0" : std::string_view(text), ',')) {
        const Cut ends = cut(range, "-");
        const auto first = parse_unsigned(ends.before);
        const auto last = ends.found ? parse_unsigned(ends.after) : first;
        if (!first || !last || *first > *last) {
            throw refused(text, "write a list such as 0-3,8");
        }
        limits.highest_cpu = std::max(limits.highest_cpu, *last);
    }
}

std::optional<std::uint64_t> parse_memory(const std::string& text) {
    if (text == "0") {
        return std::nullopt;
    }
    if (parse_size(text) < 6 * kMiB) {
        throw refused(text, "a container needs at least 6m");
    }
    return parse_size(text);
}

/// Whether a flag that takes "host" or `other` has chosen the host's namespace.
bool is_host(const std::string& text, std::string_view other, const char* hint) {
    if (text != "host" && text != other) {
        throw refused(text, hint);
    }
    return text == "host";
}

auto adder_to(std::vector<Flag>& flags) {
    return [&flags](std::string_view name, char letter, std::string_view value,
                    std::string_view help, std::function<void(const std::string&)> apply) {
        flags.push_back({.name = name,
                         .letter = letter,
                         .value = value,
                         .help = help,
                         .apply = std::move(apply)});
    };
}

}  // namespace

std::vector<Flag> process_flags(ProcessOptions& options, const fs::path& directory) {
    std::vector<Flag> flags;
    const auto add = adder_to(flags);
    add("env", 'e', "NAME[=VALUE]", "Set a variable, or pass on the host's",
        [&](const std::string& text) { options.env.push_back(text); });
    add("env-file", '\0', "FILE", "The same, one a line",
        [&options, directory](const std::string& file) {
            options.env_files.push_back(directory / file);
        });
    add("user", 'u', "USER[:GROUP]", "By name or number",
        [&](const std::string& text) { options.user = text; });
    add("workdir", 'w', "DIR", "The working directory",
        [&](const std::string& path) { options.workdir = ImagePath::parse(path).str(); });
    return flags;
}

namespace {

void add_file_flags(ContainerOptions& options, const fs::path& directory,
                    std::vector<Flag>& flags) {
    const auto add = adder_to(flags);
    add("volume", 'v', "HOST|NAME:DIR[:ro]", "Mount a path of the host, or a named volume",
        [&options, directory](const std::string& text) {
            options.volumes.push_back(parse_volume(text, directory));
        });
    add("mount", '\0', "type=TYPE,...", "Mount a bind, a volume or a tmpfs",
        [&options, directory](const std::string& text) {
            options.volumes.push_back(parse_mount(text, directory));
        });
    add("tmpfs", '\0', "DIR[:OPTIONS]", "Mount a directory in memory",
        [&](const std::string& text) { options.volumes.push_back(parse_tmpfs(text)); });
    add("device", '\0', "HOST[:PATH][:rwm]", "Add a device, a directory of them, or a CDI name",
        [&](const std::string& text) { add_device(text, options); });
    add("gpus", '\0', "all|COUNT|LIST", "Add GPUs, with the groups that may use them",
        [&](const std::string& text) { options.gpus = parse_gpus(text); });
    add("group-add", '\0', "GROUP", "Join a group, by name or number",
        [&](const std::string& text) { options.groups.push_back(text); });
}

void add_namespace_flags(ContainerOptions& options, std::vector<Flag>& flags) {
    const auto add = adder_to(flags);
    const auto set_network = [&](const std::string& text) {
        options.network = parse_network(text);
    };
    add("network", '\0', "bridge|host|none", "Its own network, the host's, or a loopback alone",
        set_network);
    add("net", '\0', "bridge|host|none", "The same", set_network);
    add("publish", 'p', "[HOST_PORT:]PORT", "Let the host reach a port of its own network",
        [&](const std::string& text) { append(options.ports, parse_published_ports(text)); });
    add("add-host", '\0', "NAME:ADDRESS", "Add a line to /etc/hosts",
        [&](const std::string& text) { options.extra_hosts.push_back(parse_extra_host(text)); });
    add("hostname", 'h', "NAME", "The container's host name",
        [&](const std::string& text) { options.hostname = text; });
    add("ipc", '\0', "host|private", "Whether to share the host's IPC and /dev/shm",
        [&](const std::string& text) {
            options.host_ipc = is_host(text, "private", "use host or private");
        });
    add("pid", '\0', "host", "See the host's processes", [&](const std::string& text) {
        options.host_pid = is_host(text, "", "use host, or leave it out");
    });
    add("init", '\0', "", "Start with a process that passes signals on and reaps orphans",
        [&](const std::string& text) { options.has_init = text == "true"; });
}

void add_limit_flags(ContainerOptions& options, std::vector<Flag>& flags) {
    const auto add = adder_to(flags);
    add("shm-size", '\0', "SIZE", "The size of a private /dev/shm",
        [&](const std::string& text) { options.shm_size = parse_size(text); });
    add("cpus", '\0', "NUMBER", "Limit it to the time of this many CPUs",
        [&](const std::string& text) { options.limits.cpus = parse_cpus(text); });
    add("cpuset-cpus", '\0', "LIST", "Keep it on these CPUs, such as 0-3,8",
        [&](const std::string& text) { set_cpu_set(text, options.limits); });
    add("memory", 'm', "SIZE", "Limit its memory",
        [&](const std::string& text) { options.limits.memory = parse_memory(text); });
    add("ulimit", '\0', "NAME=SOFT[:HARD]", "Set a resource limit", [&](const std::string& text) {
        const Ulimit limit = parse_ulimit(text);
        std::erase_if(options.ulimits, [&](const Ulimit& old) { return old.name == limit.name; });
        options.ulimits.push_back(limit);
    });
}

}  // namespace

std::vector<Flag> container_flags(ContainerOptions& options, const fs::path& directory) {
    std::vector<Flag> flags = process_flags(options.process, directory);
    add_file_flags(options, directory, flags);
    add_namespace_flags(options, flags);
    add_limit_flags(options, flags);
    const auto add = adder_to(flags);
    add("privileged", '\0', "", "All capabilities and devices",
        [&](const std::string& text) { options.privileged = text == "true"; });
    add("cap-add", '\0', "NAME", "Add a capability", [&](const std::string& text) {
        options.added_capabilities.push_back(parse_capability(text));
    });
    add("cap-drop", '\0', "NAME", "Drop a capability", [&](const std::string& text) {
        options.dropped_capabilities.push_back(parse_capability(text));
    });
    add("security-opt", '\0', "OPTION", "Such as seccomp=unconfined or no-new-privileges",
        [&](const std::string& text) { apply_security_option(text, options); });
    return flags;
}

void apply_container_flags(const Strings& words, const fs::path& directory,
                           ContainerOptions& options) {
    const Operands operands =
        parse_flags(words, container_flags(options, directory), FlagsEnd::AtFirstOperand);
    if (!operands.words.empty()) {
        throw Error::bad_input("'{}' is not a flag", operands.words.front());
    }
}

}  // namespace graft
