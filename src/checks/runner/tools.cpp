#include "checks/runner/tools.hpp"

#include "layers/files/entry.hpp"
#include "support/embed.hpp"

// ccache:disable, since it cannot see the embedded file change.
GRAFT_EMBED(smoke_program)

namespace graft {

void write_tools(const fs::path& directory, std::string_view known_bad) {
    const auto write = [&](std::string_view name, std::string_view bytes, std::uint32_t mode) {
        write_file(directory / name, bytes);
        fs::permissions(directory / name, static_cast<fs::perms>(mode));
    };
    make_directories(directory);
    fs::permissions(directory, static_cast<fs::perms>(kExecutableMode));

    write(kSmokeProgram, smoke_program(), kExecutableMode);
    write(kKnownBadFile, known_bad, kPlainMode);
}

Volume tools_volume(const fs::path& directory) {
    return {.host = fs::absolute(directory),
            .target = ImagePath::parse(kToolsDirectory),
            .read_only = true};
}

CheckCommand main_command(const Check& check, const fs::path& tools) {
    CheckCommand command = check.run;
    if (check.is_smoke) {
        command.arguments.insert(command.arguments.begin(), tools / kSmokeProgram);
    }
    return command;
}

}  // namespace graft
