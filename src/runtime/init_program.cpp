#include "runtime/init_program.hpp"

#include "init/with_limit.hpp"
#include "support/embed.hpp"
#include "support/vectors.hpp"

// ccache:disable, since it cannot see the embedded file change.
GRAFT_EMBED(init_program)

namespace graft {

void add_init_program(const fs::path& bundle, Durability durability, ContainerSpec& spec) {
    const Volume init{
        .host = bundle / "init", .target = ImagePath::parse(kInitProgram), .read_only = true};
    replace_file(init.host, init_program(), durability);
    fs::permissions(init.host, static_cast<fs::perms>(kExecutableMode));
    spec.options.volumes.push_back(init);
}

void allow_switching_users(ContainerSpec& spec) {
    spec.options.added_capabilities.emplace_back("CAP_SETFCAP");  // mapping root takes it
    spec.switches_user = true;
}

Strings switching_launcher(std::string_view way, Owner user) {
    return {kInitProgram, std::string(way), std::to_string(user.uid), std::to_string(user.gid)};
}

Strings limiting_launcher(const std::vector<Ulimit>& limits) {
    const auto files = find_by(limits, "nofile", &Ulimit::name);
    if (!files || files->soft >= files->hard) {
        return {};
    }
    return {kInitProgram, std::string(init::kWithOpenFiles), std::to_string(files->soft),
            std::to_string(files->hard)};
}

}  // namespace graft
