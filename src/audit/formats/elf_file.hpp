#pragma once

#include <elf.h>

#include <map>
#include <optional>

#include "audit/formats/file_part.hpp"
#include "support/types.hpp"

namespace graft {

/// The outline of a 64-bit ELF program or library: where its sections are, and what it needs.
struct ElfFile {
    std::uint16_t machine = 0;
    std::map<std::string, Elf64_Shdr, std::less<>> sections;
    std::string soname;
    Strings needed;
    /// The loader ignores `rpath` if there is a `runpath`.
    std::string rpath;
    std::optional<std::string> runpath;

    static bool has_magic(const FilePart& file) { return file.first(SELFMAG) == ELFMAG; }
    /// Returns nothing for an ELF file that no process of a 64-bit little-endian machine loads.
    static std::optional<ElfFile> read(const FilePart& file);

    /// A section that is absent, or that has no bytes in the file, is empty.
    [[nodiscard]] FilePart section(std::string_view name, const FilePart& file) const;
};

}  // namespace graft
