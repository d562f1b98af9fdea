#include "checks/fingerprint.hpp"

#include "support/json.hpp"

namespace graft {

Digest fingerprint_checks(const Recipe& recipe) {
    // The bindings stop compiling when a field is added, so none can be forgotten.
    const auto& [env, host_network, shm_size, added_capabilities] = recipe.container;
    Json all = Json::array({env, host_network, shm_size.value_or(0), added_capabilities});
    for (const auto& [name, command, check_env, workdir, timeout, gate] : recipe.checks) {
        all.push_back(
            Json::array({name, command, check_env, workdir, timeout ? timeout->count() : 0, gate}));
    }
    return Digest::of(compact_json(all));
}

}  // namespace graft
