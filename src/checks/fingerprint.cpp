#include "checks/fingerprint.hpp"

#include "support/json.hpp"

namespace graft {

Digest fingerprint_suite(Suite suite, MountSources& mounts) {
    using Origin = std::pair<CheckMount::Kind, std::vector<std::string>>;
    std::map<Origin, std::optional<Digest>> contents;  // many cells copy the same
    const auto pin = [&](std::vector<CheckMount>& list) {
        for (CheckMount& mount : list) {
            const Origin source(mount.kind, mount.paths);
            if (!contents.contains(source)) {
                contents[source] = mounts.digest_of_copy(mount);
            }
            if (const auto digest = contents[source]) {
                mount.paths = {digest->str()};
            }
        }
    };
    pin(suite.container.mounts);
    for (Check& check : suite.checks) {
        pin(check.mounts);
    }
    std::erase_if(suite.known_bad, [](const KnownBad& entry) { return entry.has_expired(); });
    return Digest::of(compact_json(suite));
}

bool is_same_cell(Check first, Check second) {
    for (Check* check : {&first, &second}) {
        for (CheckMount& mount : check->mounts) {
            mount = {.kind = mount.kind, .commit = mount.commit, .to = mount.to};
        }
    }
    return Json(first) == Json(second);
}

}  // namespace graft
