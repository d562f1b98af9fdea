#include "runtime/idle_container.hpp"

#include "init/as_user.hpp"
#include "runtime/bundle.hpp"
#include "runtime/init_program.hpp"
#include "runtime/volume_store.hpp"
#include "support/error.hpp"
#include "support/os/leftovers.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

ContainerProcess started(Start start) {
    if (const auto* failure = std::get_if<StartFailure>(&start)) {
        throw Error(ErrorKind::Failed, failure->reason);
    }
    return std::get<ContainerProcess>(std::move(start));
}

/// Bundles stay out of the scratch directory, which is cleared without telling runc.
fs::path bundles_in(const fs::path& home) {
    return home / "bundles";
}

TempPath fresh_bundle(const fs::path& home) {
    make_directories(bundles_in(home));
    clear_abandoned_bundles(home, false);
    return TempPath::directory(bundles_in(home));
}

}  // namespace

IdleContainer::IdleContainer(std::unique_ptr<RootFilesystem> files, const RunSettings& image,
                             const ContainerRequest& request, const Sandbox& sandbox,
                             Workspace& workspace, const RightsLookup& rights_of)
    : files_(std::move(files)),
      bundle_(fresh_bundle(workspace.store().home())),
      runc_(bundle_.path()) {
    const fs::path root = files_->path();
    ContainerSpec spec = plan_container(image, request, RootedDirectory(root), sandbox);
    process_ = spec.process;
    const Account& user = process_.named_account;
    const UserRights* rights =
        rights_of && sandbox.has_single_id() && user.owner.uid != 0 ? &rights_of(user) : nullptr;
    VolumeStore(workspace.store().home())
        .place(spec.options.volumes, bundle_.path(), RootedDirectory(root));
    held_volumes_ = VolumeStore::hold(spec.options.volumes);
    add_init_program(bundle_.path(), Durability::Cache, spec);
    spec.process = {.command = {kInitProgram}, .workdir = process_.workdir};
    const fs::path list = bundle_.path() / "read-only";
    if (rights != nullptr) {
        write_file(list, "");
        spec.options.volumes.push_back(
            {.host = list, .target = ImagePath::parse(init::kReadOnlyList), .read_only = true});
        allow_switching_users(spec);
        launcher_ = switching_launcher(init::kAsUser, user.owner);
    }
    append(launcher_, limiting_launcher(spec.options.ulimits));
    mount_points_ = write_bundle(spec, root, bundle_.path(), sandbox, workspace.reporter());
    if (rights != nullptr) {
        rights->apply_modes(root);
        std::string paths;
        for (const ImagePath& path : rights->read_only_paths(mount_points_, process_.workdir)) {
            paths += path.str() + '\0';
        }
        write_file(list, paths);
    }
}

IdleContainer::~IdleContainer() {
    end_processes();
    runc_.remove();
}

ProcessExit IdleContainer::run(const Strings& command, const EnvList& env, Attachment attachment) {
    attachment.files = server() != nullptr ? &server()->watch() : nullptr;
    running_init();
    ProcessSpec process = process_;
    process.command = launcher_;
    append(process.command, command);
    process.env = overlay_env(process.env, env);
    ContainerProcess child = started(runc_.exec(process, false));
    ProcessExit exit;
    try {
        exit = relay(std::move(child), attachment);
    } catch (...) {
        end_processes();
        throw;
    }
    files_->require_all_files_read();
    if (exit.timed_out) {
        end_processes();
    } else if (exit.status != 0 && !launcher_.empty()) {
        const auto failure = root().open_regular(init::kStartFailure);
        if (const std::string reason = failure ? failure->read_at(0, 4 * kKiB) : "";
            !reason.empty()) {
            throw Error(ErrorKind::Failed, reason);
        }
    }
    return exit;
}

/// After a timeout, this starts the container again on the same files.
const HostProcess& IdleContainer::running_init() {
    if (!init_) {
        init_.emplace(started(runc_.run({.input = true})));
    }
    return init_->process;
}

/// The kernel ends all other processes with the first.
void IdleContainer::end_processes() noexcept {
    if (const auto init = std::exchange(init_, std::nullopt)) {
        init->process.kill_and_reap();
    }
}

void clear_abandoned_bundles(const fs::path& home, bool is_alone) {
    const fs::path parent = bundles_in(home);
    for (const fs::path& bundle :
         is_alone ? filtered(paths_in(parent), is_temporary) : leftovers_in(parent)) {
        Runc(bundle).remove();
        try {
            remove_tree(bundle);
        } catch (const Error&) {
            // Ignored: another process is removing the same bundle.
        }
    }
}

}  // namespace graft
