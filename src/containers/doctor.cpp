#include "containers/doctor.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include "containers/launch.hpp"
#include "runtime/capabilities.hpp"
#include "runtime/devices/gpus.hpp"
#include "runtime/idle_container.hpp"
#include "runtime/network/private_network.hpp"
#include "store/docker/hand_over.hpp"
#include "store/lazy/lazy_source.hpp"
#include "store/mend_store.hpp"
#include "store/store_usage.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

using Level = Diagnosis::Level;

/// `attempt` returns what it found, or throws.
Diagnosis examine(const std::string& topic, Level if_failed,
                  const std::function<std::string()>& attempt) {
    try {
        return {.topic = topic, .detail = attempt()};
    } catch (const Error& error) {
        return {.topic = topic, .level = if_failed, .detail = error.what(), .remedy = error.hint()};
    }
}

std::string version_of(const char* program) {
    return std::string(cut(run_command({.arguments = {program, "--version"}}).out, "\n").before);
}

std::string describe_ids() {
    if (geteuid() == 0) {
        return "root has all of them";
    }
    if (!has_subordinate_ids()) {
        throw Error::failed("you have a single id, so everything in a container runs as root")
            .with_hint(
                "install uidmap, and run 'sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 $USER'");
    }
    return "you have subordinate ids; a container with a GPU uses a single one, to keep your groups";
}

/// ATOM's Dockerfile raises its limit on open files, and RDMA jobs lock much of their memory.
std::string describe_limits() {
    constexpr rlim_t kOpenFiles = 65'536;
    rlimit files{};
    rlimit locked{};
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (geteuid() == 0 && contains(available_capabilities(), "CAP_SYS_RESOURCE")) {
        return "root can raise them";
    }
    std::string found = fmt::format(
        "a container may open {} files, and lock {}", files.rlim_max,
        locked.rlim_max == RLIM_INFINITY ? "all its memory" : format_size(locked.rlim_max));
    if (files.rlim_max < kOpenFiles || locked.rlim_max != RLIM_INFINITY) {
        throw Error(
            ErrorKind::Failed, found,
            "raise nofile and memlock in /etc/security/limits.conf, or LimitNOFILE and LimitMEMLOCK in the runner's unit");
    }
    return found;
}

std::string describe_gpus() {
    const DeviceSet devices = find_devices({.gpus = GpuRequest()});
    Strings found;
    for (const auto& [node, architecture] : find_amd_gpus()) {
        found.push_back(
            fmt::format("{} at {}", architecture.empty() ? "AMD" : architecture, node.native()));
    }
    return found.empty() ? fmt::format("through CDI, with {} device nodes", devices.nodes.size())
                         : join(found, ", ");
}

std::string describe_store(const fs::path& home) {
    const Store store(home);
    return fmt::format("{}, with {} free", store.home().native(),
                       format_size(fs::space(store.home()).available));
}

/// An empty image has no program, so the furthest that runc can get is to miss one.
std::string try_container(const fs::path& home, Reporter& reporter) {
    constexpr int kNoSuchProgram = 127;
    const Sandbox sandbox = Sandbox::enter(IdMapping::Widest);
    Workspace workspace(home, reporter);
    Launch launch({.auto_remove = true}, scratch_image(Platform::host()), sandbox, workspace);
    const Volume tools{.host = workspace.store().scratch(),
                       .target = ImagePath::parse("/tools"),
                       .read_only = true};  // as every check has one
    launch.configure(
        {{.options = {.volumes = {tools}, .network = Network::Host}, .command = {"/absent"}}}, {},
        reporter);
    const Outcome outcome = launch.run({});
    if (const auto* failure = std::get_if<StartFailure>(&outcome);
        failure != nullptr && failure->status != kNoSuchProgram) {
        throw Error(ErrorKind::Failed, failure->reason,
                    sandbox.is_real_root()
                        ? "inside a container, start that container with --privileged"
                        : user_namespace_advice());
    }
    return "namespaces, overlayfs and runc work";
}

StoreUsage held_by_running_containers(const Store& store) {
    std::vector<CatalogEntry> images;
    for (const Container& container : Container::list(store.home())) {
        if (container.process()) {
            append(images, Store::catalog_of_container(container.directory()).entries());
        }
    }
    return StoreUsage::of(images, store);
}

std::vector<Diagnosis> mend(const Store& store, Reporter& reporter) {
    clear_abandoned_bundles(store.home(), true);
    Container::clear_remains(store.home());
    TreeUsers users;
    std::vector<Diagnosis> findings{examine("containers", Level::Broken, [&] {
        users = {.running = held_by_running_containers(store),
                 .all = StoreUsage::of(store.images_of_containers(), store)};
        return fmt::format("{} examined", Container::list(store.home()).size());
    })};
    for (const auto& [name, examined, faults] : mend_store(store, users, reporter)) {
        if (faults.empty()) {
            findings.push_back({.topic = name, .detail = fmt::format("{} examined", examined)});
        }
        for (const auto& [what, remedy] : faults) {
            findings.push_back({.topic = name,
                                .level = remedy.empty() ? Level::Mended : Level::Broken,
                                .detail = what,
                                .remedy = remedy});
        }
    }
    return findings;
}

}  // namespace

std::vector<Diagnosis> examine_store(const fs::path& home, Reporter& reporter) {
    Sandbox::enter_for_deleting();
    Store store(home);
    std::vector<Diagnosis> findings;
    if (!store.run_if_alone([&] { findings = mend(store, reporter); })) {
        throw Error::failed("another graft is using the store")
            .with_hint("run this again when it has ended");
    }
    return findings;
}

std::vector<Diagnosis> examine_machine(const fs::path& home, Reporter& reporter) {
    return {examine("git", Level::Broken, [] { return version_of("git"); }),
            examine("runc", Level::Broken, [] { return version_of("runc"); }),
            examine("docker", Level::Limited, [] { return version_of(docker_program().c_str()); }),
            examine("user ids", Level::Limited, describe_ids),
            examine("GPUs", Level::Limited, describe_gpus),
            examine("lazy start", Level::Limited,
                    [] {
                        open_fuse_device();
                        return "FUSE is available";
                    }),
            examine("network", Level::Limited,
                    [] {
                        PrivateNetwork::require_possible();
                        return version_of("slirp4netns");
                    }),
            examine("limits", Level::Limited, describe_limits),
            examine("store", Level::Broken, [&] { return describe_store(home); }),
            examine("containers", Level::Broken, [&] { return try_container(home, reporter); })};
}

}  // namespace graft
