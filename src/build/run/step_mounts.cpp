#include "build/run/step_mounts.hpp"

#include <fcntl.h>

#include "layers/change/write_tree.hpp"
#include "runtime/copy_files.hpp"

namespace graft {

StepMounts::StepMounts(const CommandRun& run, fs::path directory, const CommandOptions& options,
                       Workspace& workspace)
    : directory_(std::move(directory)),
      options_(&options),
      workspace_(&workspace),
      volumes_(run.step->tmpfs_mounts) {
    const RunStep& step = *run.step;
    for (std::size_t i = 0; i < step.file_mounts.size(); ++i) {
        if (const FileMount& mount = step.file_mounts[i]; !mount.cache) {
            volumes_.push_back({.host = place(run.mounts->items[i], mount.source),
                                .target = mount.target,
                                .read_only = mount.read_only});
        }
    }
    mount_caches(run);
    for (const SshMount& mount : step.ssh_mounts) {
        if (options.ssh_agents.contains(mount.id)) {
            mount_agent(mount, options.ssh_agents.at(mount.id));
        }
    }
    // As in BuildKit, the variable is set even without an agent, but never over the image's own.
    if (!step.ssh_mounts.empty() &&
        !find_variable(overlay_env(run.image->env, step.env), "SSH_AUTH_SOCK")) {
        variables_.emplace_back("SSH_AUTH_SOCK", step.ssh_mounts.front().socket.str());
    }
    if (step.script) {
        mount_script(*step.script);
    }
}

fs::path StepMounts::fresh_directory() {
    fs::path path = directory_ / std::to_string(directories_++);
    make_directories(path);
    fs::permissions(path, static_cast<fs::perms>(kExecutableMode));
    return path;
}

fs::path StepMounts::place(const MountInputs::Input& input, const ImagePath& source) {
    const fs::path directory = fresh_directory();
    if (const auto* const* context = std::get_if<const CopySource*>(&input)) {
        const CopySource& files = **context;
        write_tree(files.files, directory, FileTimes::Now);
        return files.is_directory ? directory : directory / files.files[0].path.relative();
    }
    const auto& stage =
        stages_.emplace_back(mount_image(std::get<const StageResult*>(input)->layers,
                                         {.directory = directory, .is_throw_away = true}, {},
                                         options_->require_sandbox(), *workspace_));
    const Fd found = RootedDirectory(stage->path()).open(source.str(), O_PATH);
    if (!found) {
        throw Error::not_found("--mount: the stage has no {}", source.str());
    }
    return fs::read_symlink(path_of_descriptor(found));
}

/// The caches are locked in the order of their keys, so that no two commands wait for each other.
void StepMounts::mount_caches(const CommandRun& run) {
    const Sandbox& sandbox = options_->require_sandbox();
    const std::vector<FileMount>& mounts = run.step->file_mounts;
    std::multimap<Digest, std::pair<std::size_t, MountedCache>> ordered;
    for (std::size_t i = 0; i < mounts.size(); ++i) {
        if (const auto& cache = mounts[i].cache) {
            const std::string seed =
                mounts[i].from ? run.mounts->identities[i] + mounts[i].source.str() : "";
            ordered.emplace(CacheDirectory::key_of(*cache, seed, sandbox), std::pair(i, *cache));
        }
    }
    const Store& store = workspace_->store();
    std::optional<Digest> last;
    for (const auto& [key, wanted] : ordered) {
        const FileMount& mount = mounts[wanted.first];
        const auto fill = [&, &input = run.mounts->items[wanted.first]](const fs::path& files) {
            if (mount.from) {
                const RootedDirectory from(place(input, mount.source));
                const RootedDirectory to(files);
                copy_files({.root = &from, .path = "/"}, {.root = &to, .path = "/"},
                           {.keep_owners = true});
            }
        };
        if (std::exchange(last, key) != key) {
            // With --no-cache, caches start empty and last only for this build.
            caches_
                .emplace_back(
                    store.holds()->hold((options_->use_cache ? store.home() : store.scratch()) /
                                        Store::kCaches / key.hex()),
                    wanted.second, fill, sandbox)
                .prepare_for(run.sources);
        }
        volumes_.push_back(
            {.host = caches_.back().files(), .target = mount.target, .read_only = mount.read_only});
    }
}

void StepMounts::mount_agent(const SshMount& mount, const fs::path& agent) {
    const TreeFormat& format = options_->require_sandbox().tree_format();
    const fs::path socket = fresh_directory() / "agent";
    agents_.emplace_back(socket, agent);
    checked(
        chown(socket.c_str(), format.storable(mount.owner.uid), format.storable(mount.owner.gid)),
        "set the owner of the agent", mount.id);
    fs::permissions(socket, static_cast<fs::perms>(mount.mode));
    volumes_.push_back({.host = socket, .target = mount.socket});
}

void StepMounts::mount_script(const InlineFile& script) {
    const fs::path file = fresh_directory() / "script";
    write_file(file, script.text);
    fs::permissions(file, static_cast<fs::perms>(kExecutableMode));
    volumes_.push_back({.host = file,
                        .target = ImagePath::parse(kScriptDirectory) / script.name,
                        .read_only = true});
}

void StepMounts::require_all_files_read() const {
    for (const auto& stage : stages_) {
        stage->require_all_files_read();
    }
}

}  // namespace graft
