#include "runtime/bundle.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/capabilities.hpp"
#include "runtime/mounts.hpp"
#include "runtime/network/private_network.hpp"
#include "runtime/seccomp.hpp"
#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::set<std::string> capabilities_of(const ContainerOptions& options) {
    const Strings usual{
        "CAP_AUDIT_WRITE", "CAP_CHOWN",   "CAP_DAC_OVERRIDE",     "CAP_FOWNER",    "CAP_FSETID",
        "CAP_KILL",        "CAP_MKNOD",   "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",   "CAP_SETFCAP",
        "CAP_SETGID",      "CAP_SETPCAP", "CAP_SETUID",           "CAP_SYS_CHROOT"};
    const auto& added = options.added_capabilities;
    const auto& dropped = options.dropped_capabilities;
    std::set<std::string> chosen;
    for (const std::string& name : available_capabilities()) {
        const bool by_default =
            contains(added, "ALL") || (contains(usual, name) && !contains(dropped, "ALL"));
        if (options.privileged || contains(added, name) ||
            (by_default && !contains(dropped, name))) {
            chosen.insert(name);
        }
    }
    for (const std::string& name : added) {
        if (name != "ALL" && !chosen.contains(name)) {
            throw Error::bad_input("graft cannot honour --cap-add {}: it lacks that itself", name);
        }
    }
    return chosen;
}

bool may_raise_limits(const Sandbox& sandbox) {
    return sandbox.is_real_root() && contains(available_capabilities(), "CAP_SYS_RESOURCE");
}

/// Dockerfiles and scripts raise their limit on open files as far as Docker's service lets them.
std::vector<Ulimit> with_dockers_open_files(std::vector<Ulimit> limits, const Sandbox& sandbox) {
    constexpr std::uint64_t kDockers = 524'288;
    rlimit ours{};
    getrlimit(RLIMIT_NOFILE, &ours);
    if (ours.rlim_max < kDockers && !contains(limits, "nofile", &Ulimit::name) &&
        may_raise_limits(sandbox)) {
        limits.push_back(
            {.name = "nofile", .resource = RLIMIT_NOFILE, .soft = ours.rlim_cur, .hard = kDockers});
    }
    return limits;
}

Json limit_of(Ulimit limit, const Sandbox& sandbox, Reporter& reporter) {
    rlimit ours{};
    getrlimit(limit.resource, &ours);
    if (limit.hard > ours.rlim_max && !may_raise_limits(sandbox)) {
        const std::string cause =
            fmt::format("--ulimit {}: this user's hard limit is {}", limit.name, ours.rlim_max);
        if (limit.hard != Ulimit::kUnlimited) {
            throw Error(ErrorKind::BadInput, "graft cannot honour " + cause,
                        "raise it in /etc/security/limits.conf, or ask for less");
        }
        reporter.warn(cause + ", and that is what the container gets");
        limit.hard = ours.rlim_max;
        limit.soft = std::min(limit.soft, limit.hard);
    }
    return {{"type", "RLIMIT_" + to_upper(limit.name)}, {"soft", limit.soft}, {"hard", limit.hard}};
}

Json process_of(const ProcessSpec& process, const std::string& hostname) {
    const Account& account = process.account;
    return {{"args", process.command},
            {"env", assignments_of(overlay_env({{"HOSTNAME", hostname}}, process.env))},
            {"cwd", process.workdir},
            {"terminal", process.terminal},
            {"user",
             {{"uid", account.owner.uid},
              {"gid", account.owner.gid},
              {"additionalGids", account.groups},
              {"umask", 022}}}};
}

void add_devices(const ContainerSpec& spec, Json& linux_settings) {
    // runc adds rules for the harmless devices.
    Json rules = Json::array({{{"allow", spec.options.privileged}, {"access", "rwm"}}});
    for (const DeviceNode& node : device_nodes(spec)) {
        Json rule = {
            {"type", node.is_block ? "b" : "c"}, {"major", node.major}, {"minor", node.minor}};
        Json device = rule;
        device.update(
            {{"path", node.target}, {"fileMode", node.mode}, {"uid", node.uid}, {"gid", node.gid}});
        linux_settings["devices"].push_back(std::move(device));
        rule.update({{"allow", true}, {"access", node.permissions}});
        rules.push_back(std::move(rule));
    }
    linux_settings["resources"]["devices"] = std::move(rules);
}

/// runc fails on a limit for swap if the kernel keeps no account of that.
bool can_limit_swap() {
    return std::ranges::any_of(paths_in("/sys/fs/cgroup"), [](const fs::path& each) {
        return path_exists(each / "memory.swap.max") ||
               path_exists(each / "memory.memsw.limit_in_bytes");
    });
}

void add_cgroup_limits(const CgroupLimits& limits, const fs::path& bundle, Json& linux_settings) {
    constexpr int kPeriod = 100'000;
    Json& resources = linux_settings["resources"];
    if (limits.cpus) {
        resources["cpu"] = {{"period", kPeriod}, {"quota", std::llround(*limits.cpus * kPeriod)}};
    }
    if (!limits.cpu_set.empty()) {
        resources["cpu"]["cpus"] = limits.cpu_set;
    }
    if (limits.memory) {
        resources["memory"]["limit"] = *limits.memory;
        if (can_limit_swap()) {  // as in Docker, it may swap out as much again
            resources["memory"]["swap"] = 2 * *limits.memory;
        }
    }
    // On cgroup v2, a cgroup that has processes, as a runner's does, cannot hand controllers down.
    if (has_unified_cgroups()) {
        linux_settings["cgroupsPath"] = "/graft/" + bundle.filename().native();
        linux_settings["namespaces"].push_back({{"type", "cgroup"}});
    }
}

Json linux_of(const ContainerSpec& spec, const fs::path& bundle, const Sandbox& sandbox) {
    Json settings;
    for (const auto& [type, is_shared] :
         {std::pair("pid", spec.options.host_pid), std::pair("ipc", spec.options.host_ipc),
          std::pair("uts", false), std::pair("mount", false),
          std::pair("network", spec.network != NetworkAccess::Loopback)}) {
        if (!is_shared) {
            settings["namespaces"].push_back({{"type", type}});
        }
    }
    if (spec.network == NetworkAccess::Private) {
        settings["namespaces"].push_back(
            {{"type", "network"},
             {"path", fs::absolute(PrivateNetwork::namespace_in(bundle)).native()}});
    }
    if (spec.options.limits.are_set()) {
        add_cgroup_limits(spec.options.limits, bundle, settings);
    }
    if (sandbox.is_real_root()) {
        add_devices(spec, settings);
    }
    if (!spec.options.privileged && !spec.options.unmasked_paths) {
        settings["maskedPaths"] = Strings{"/proc/acpi",
                                          "/proc/asound",
                                          "/proc/interrupts",
                                          "/proc/kcore",
                                          "/proc/keys",
                                          "/proc/latency_stats",
                                          "/proc/sched_debug",
                                          "/proc/scsi",
                                          "/proc/timer_list",
                                          "/proc/timer_stats",
                                          "/sys/devices/virtual/powercap",
                                          "/sys/firmware"};
        settings["readonlyPaths"] =
            Strings{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"};
    }
    return settings;
}

auto decode_bundle(const fs::path& bundle, const auto& decode) {
    return decode_json(read_file(bundle / "config.json"), "the container's bundle",
                       ErrorKind::Damaged, decode);
}

}  // namespace

std::vector<ImagePath> write_bundle(const ContainerSpec& spec, const fs::path& root,
                                    const fs::path& bundle, const Sandbox& sandbox,
                                    Reporter& reporter) {
    Json config = {{"ociVersion", "1.0.2"},
                   {"hostname", spec.hostname},
                   {"root", {{"path", fs::canonical(root).string()}}},  // runc refuses a link in it
                   {"process", process_of(spec.process, spec.hostname)},
                   {"linux", linux_of(spec, bundle, sandbox)}};
    Json& process = config["process"];
    const auto capabilities = capabilities_of(spec.options);
    process["capabilities"] = {
        {"bounding", capabilities}, {"effective", capabilities}, {"permitted", capabilities}};
    process["noNewPrivileges"] = spec.options.no_new_privileges;
    if (spec.options.has_seccomp && !spec.options.privileged) {
        config["linux"]["seccomp"] = seccomp_profile(capabilities, spec.switches_user);
    }
    for (const Ulimit& limit : with_dockers_open_files(spec.options.ulimits, sandbox)) {
        process["rlimits"].push_back(limit_of(limit, sandbox, reporter));
    }
    for (const auto& [stage, path, arguments, env] : spec.devices.hooks) {
        config["hooks"][stage].push_back({{"path", path}, {"args", arguments}, {"env", env}});
    }
    std::vector<ImagePath> mount_points;
    for (const auto& [source, target, type, options] : plan_mounts(spec, bundle, sandbox)) {
        config["mounts"].push_back(
            {{"source", source}, {"destination", target}, {"type", type}, {"options", options}});
        mount_points.push_back(ImagePath().navigate(target));
    }
    replace_file(bundle / "config.json", compact_json(config), Durability::Cache);
    return mount_points;
}

void mount_volumes(const fs::path& bundle, const RootedDirectory& root) {
    decode_bundle(bundle, [&](const Json& config) {
        for (const Json& volume : config.at("mounts")) {
            const auto target = volume.at("destination").get<std::string>();
            const auto options = volume.at("options").get<Strings>();
            const auto source = volume.at("source").get<std::string>();
            const bool is_system_mount = target.starts_with("/dev/") || target == "/sys";
            if (contains(options, "rbind") && !is_system_mount) {
                bind_into(root, target, source, contains(options, "ro"));
            }
        }
    });
}

std::string describe_process(const ProcessSpec& process, const fs::path& bundle) {
    return decode_bundle(bundle, [&](const Json& config) {
        Json document = config.at("process");
        document.update(process_of(process, config.at("hostname").get<std::string>()));
        return compact_json(document);
    });
}

TemporaryVariables::TemporaryVariables(const fs::path& bundle, const EnvList& variables)
    : file_(bundle / "config.json"), original_(variables.empty() ? "" : read_file(file_)) {
    if (!original_.empty()) {
        Json config = parse_json(original_);
        Json& env = config["process"]["env"];
        env = concatenated(env.get<Strings>(), assignments_of(variables));
        replace_file(file_, compact_json(config), Durability::Synced);
    }
}

TemporaryVariables::~TemporaryVariables() {
    try {
        if (!original_.empty()) {
            replace_file(file_, original_, Durability::Synced);
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the container is gone
    }
}

}  // namespace graft
