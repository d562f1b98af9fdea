#include "checks/site/tools.hpp"

#include "layers/files/entry.hpp"

// The assembler includes the files, which compilers cannot do before C++26.
__asm__(
    ".pushsection .rodata\n"
    "kGraftInitBytes: .incbin \"" GRAFT_PROGRAMS
    "/graft-init\"\n"
    "kGraftSmokeBytes: .incbin \"" GRAFT_PROGRAMS
    "/graft-smoke\"\n"
    "1: .balign 8\n"
    "kGraftInitSize: .quad kGraftSmokeBytes - kGraftInitBytes\n"
    "kGraftSmokeSize: .quad 1b - kGraftSmokeBytes\n"
    ".popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern const char kGraftInitBytes;
[[gnu::visibility("hidden")]] extern const std::uint64_t kGraftInitSize;
[[gnu::visibility("hidden")]] extern const char kGraftSmokeBytes;
[[gnu::visibility("hidden")]] extern const std::uint64_t kGraftSmokeSize;
}

namespace graft {

void write_tools(const fs::path& directory, std::string_view known_bad) {
    const auto write = [&](std::string_view name, std::string_view bytes, std::uint32_t mode) {
        write_file(directory / name, bytes);
        fs::permissions(directory / name, static_cast<fs::perms>(mode));
    };
    make_directories(directory);
    fs::permissions(directory, static_cast<fs::perms>(kExecutableMode));
    write(kInitProgram, {&kGraftInitBytes, kGraftInitSize}, kExecutableMode);
    write(kSmokeProgram, {&kGraftSmokeBytes, kGraftSmokeSize}, kExecutableMode);
    write(kKnownBadFile, known_bad, kPlainMode);
}

}  // namespace graft
