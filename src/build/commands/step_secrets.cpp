#include "build/commands/step_secrets.hpp"

#include <fmt/core.h>
#include <sys/mount.h>
#include <unistd.h>

#include "runtime/secrets.hpp"
#include "support/text.hpp"

namespace graft {
namespace {

/// Shorter text would be found by chance.
constexpr std::size_t kShortestSought = 8;

bool holds(const Content& content, std::string_view text) {
    bool found = false;
    std::string window;
    CallbackSink search([&](std::string_view bytes) {
        found = found || contains(window.append(bytes), text);
        window.erase(0, window.size() - std::min(window.size(), text.size()));
    });
    copy_stream(*content.open(), search);
    return found;
}

}  // namespace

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
    : variables_(secret_variables(step.secrets)), masks_(secrets_named(step.secrets, reporter)) {
    for (const auto& [name, value] : variables_) {
        values_.push_back({.name = name, .text = value});
    }
    for (const SecretMount& each : step.secret_mounts) {
        if (given.contains(each.id)) {
            mount(each, given.at(each.id), directory, sandbox);
        }
    }
}

void StepSecrets::mount(const SecretMount& mount, const std::string& value,
                        const fs::path& directory, const Sandbox& sandbox) {
    masks_.add(value);
    values_.push_back({.name = mount.id, .text = value, .is_mounted = true});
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

void StepSecrets::look_for_leaks(const LayerMembers& changes, Reporter& reporter) const {
    for (const Value& value : values_) {
        const std::string_view secret = trim(value.text);
        if (secret.size() < kShortestSought) {
            continue;
        }
        changes([&](std::string_view name, const Entry& entry, const Content* content) {
            if (!contains(name, secret) && !contains(entry.link_target, secret) &&
                (content == nullptr || !holds(*content, secret))) {
                return;
            }
            const std::string problem =
                fmt::format("the command left the secret {} in /{}", value.name, masks_.mask(name));
            if (!value.is_mounted) {
                throw Error(ErrorKind::Failed, problem, "remove it from there in the same step");
            }
            reporter.warn(problem);
        });
    }
}

}  // namespace graft
