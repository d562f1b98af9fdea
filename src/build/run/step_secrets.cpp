#include "build/run/step_secrets.hpp"

#include <sys/mount.h>
#include <unistd.h>

#include "runtime/secrets.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {

StepSecrets::Tmpfs::Tmpfs(fs::path path) : path_(std::move(path)) {
    make_directories(path_);
    checked(::mount("tmpfs", path_.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=755"), "mount",
            "a tmpfs for the secrets");
}

StepSecrets::Tmpfs::~Tmpfs() {
    umount2(path_.c_str(), MNT_DETACH);
}

StepSecrets::StepSecrets(const RunStep& step, const std::map<std::string, std::string>& given,
                         const fs::path& directory, const Sandbox& sandbox, Reporter& reporter)
    : variables_(secret_variables(step.secrets)) {
    warn_of_unset_secrets(step.secrets, reporter);
    for (const auto& [name, value] : overlay_env(step.secret_parameters, variables_)) {
        values_.add(name, value);
    }
    for (const auto& [name, value] : overlay_env(step.proxies, step.env)) {
        values_.add_logins_in("of the URL in " + name, value);
        if (looks_secret("", value)) {  // by its value alone, since a GPG_KEY is no secret
            values_.add(name, value);
        }
    }
    values_.add_logins_in("of a URL in the command", join(step.command, " "));
    for (const SecretMount& each : step.secret_mounts) {
        if (given.contains(each.id)) {
            mount(each, given.at(each.id), directory, sandbox);
        }
    }
}

void StepSecrets::mount(const SecretMount& mount, const std::string& value,
                        const fs::path& directory, const Sandbox& sandbox) {
    values_.add(mount.id, value);
    if (!mount.variable.empty()) {
        variables_.emplace_back(mount.variable, value);
    }
    if (!mount.file) {
        return;
    }
    if (!tmpfs_) {
        tmpfs_.emplace(directory);
    }
    const fs::path file = directory / std::to_string(volumes_.size());
    const TreeFormat& format = sandbox.tree_format();
    write_file(file, value);
    checked(chown(file.c_str(), format.storable(mount.owner.uid), format.storable(mount.owner.gid)),
            "set the owner of the secret", mount.id);
    fs::permissions(file, static_cast<fs::perms>(mount.mode));
    volumes_.push_back({.host = file, .target = *mount.file, .read_only = true});
}

}  // namespace graft
