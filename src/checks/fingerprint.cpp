#include "checks/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json.hpp"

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
    using Origin = std::pair<CheckMount::Kind, std::vector<std::string>>;
    std::map<Origin, std::optional<Digest>> found;  // many cells copy the same
    const auto pin = [&](CheckMount& mount) {
        const auto [entry, is_new] = found.try_emplace({mount.kind, mount.paths});
        if (is_new) {
            entry->second = mounts.digest_of_copy(mount);
        }
        const std::string contents = entry->second ? entry->second->str() : mount.contents;
        if (!mount.contents.empty() && contents != mount.contents) {
            throw Error(ErrorKind::BadInput,
                        fmt::format("{}, which is mounted on {}, is not what was staged",
                                    mount.paths.front(), mount.to.str()),
                        "use the same files and the same graft as 'publish --stage' did");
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
        whole["cells"].push_back(fingerprint_cell(cell, suite.container).str());
    }
    return Digest::of(compact_json(whole));
}

}  // namespace graft
