#include "checks/fingerprint.hpp"

#include "support/json.hpp"

namespace graft {

Digest fingerprint_checks(const Recipe& recipe) {
    Json all = Json::array({recipe.container});
    // The bindings stop compiling when a field is added, so none can be forgotten.
    for (const auto& [name, command, env, workdir, timeout, gate, gpu, is_smoke] : recipe.checks) {
        all.push_back(Json::array(
            {name, command, env, workdir, timeout ? timeout->count() : 0, gate, gpu, is_smoke}));
    }
    return Digest::of(compact_json(all));
}

}  // namespace graft
