#include "checks/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/process_spec.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/version.hpp"

namespace graft {
namespace {

void forget_host_paths(std::vector<CheckMount>& mounts) {
    for (CheckMount& mount : mounts) {
        mount.repository.clear();
        if (mount.kind != CheckMount::Kind::Git) {
            mount.paths.clear();
        }
    }
}

}  // namespace

void pin_copies(Suite& suite, const Selection& selection, MountSources& mounts) {
    using Origin = std::pair<CheckMount::Kind, Strings>;
    std::map<Origin, std::optional<Digest>> found;  // many cells copy the same files
    const auto pin = [&](CheckMount& mount) {
        const auto [entry, is_new] = found.try_emplace({mount.kind, mount.paths});
        if (is_new) {
            entry->second = mounts.digest_of_copy(mount);
        }
        const std::string contents = entry->second ? entry->second->str() : mount.contents;
        if (!mount.contents.empty() && contents != mount.contents) {
            throw Error::bad_input("{}, which is mounted on {}, is not what was staged",
                                   mount.paths.front(), mount.to.str())
                .with_hint("use the same files and the same graft as 'publish --stage' did");
        }
        mount.contents = contents;
    };
    std::ranges::for_each(suite.container.mounts, pin);
    for (Check& check : suite.checks) {
        if (selection.selects(check)) {
            std::ranges::for_each(check.mounts, pin);
        }
    }
}

Digest fingerprint_cell(Check cell, ContainerSettings container) {
    forget_host_paths(cell.mounts);
    forget_host_paths(container.mounts);
    container.directory.clear();
    return Digest::of(compact_json({{"cell", cell}, {"container", container}}));
}

Digest fingerprint_suite(Suite suite) {
    std::erase_if(suite.known_bad, [](const KnownBad& entry) { return entry.has_expired(); });
    Json whole = {{"known_bad", suite.known_bad}, {"architectures", suite.architectures}};
    for (const Check& cell : suite.checks) {
        whole["cells"].push_back(fingerprint_cell(cell, suite.container));
    }
    return Digest::of(compact_json(whole));
}

std::optional<Digest> reuse_key(const Suite& suite, Runners runners) {
    const bool is_here = runners == Runners::ThisHost;
    const auto may_be_mounted = [&](const CheckMount& mount) {
        const auto exists = [](const std::string& path) { return path_exists(path); };
        // A copy that was absent when the suite was pinned may be there on another runner.
        return (mount.kind == CheckMount::Kind::Host ||
                (mount.kind == CheckMount::Kind::Copy && mount.contents.empty())) &&
               (!is_here || !mount.optional || std::ranges::any_of(mount.paths, exists));
    };
    const auto may_be_set = [&](const std::string& name) {
        return !is_here || environment_variable(name.c_str());
    };
    for (const Check& cell : suite.checks) {
        const ContainerSettings settings = cell.within(suite.container);
        if (std::ranges::any_of(settings.mounts, may_be_mounted) ||
            std::ranges::any_of(settings.secrets, may_be_set)) {
            return std::nullopt;
        }
    }
    const ContainerOptions& options = suite.container.options;
    const bool takes_variables =
        !options.process.env_files.empty() ||
        std::ranges::any_of(options.process.env,
                            [](const std::string& each) { return !contains(each, '='); });
    const bool has_outside_files = std::ranges::any_of(
        options.volumes, [](const Volume& volume) { return volume.kind != Volume::Kind::Tmpfs; });
    if (has_outside_files || options.network == Network::Host || (takes_variables && !is_here)) {
        return std::nullopt;
    }
    return Digest::of(compact_json({{"suite", fingerprint_suite(suite)},
                                    {"graft", fmt::format("{} {}", own_version(), own_commit())},
                                    {"env", ProcessDefaults().overridden(options.process).env}}));
}

}  // namespace graft
