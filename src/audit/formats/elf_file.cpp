#include "audit/formats/elf_file.hpp"

#include <array>

#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

template <typename Header>
std::vector<Header> header_table(const FilePart& file, std::uint64_t offset, std::uint16_t count) {
    return count == 0 ? std::vector<Header>()
                      : file.part(offset, count * sizeof(Header)).template records<Header>();
}

void read_sections(const Elf64_Ehdr& header, const FilePart& file, ElfFile& elf) {
    constexpr std::uint64_t kLongestWanted = 32;
    const auto sections = header_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
    if (sections.empty()) {
        return;
    }
    if (header.e_shstrndx >= sections.size() || header.e_shentsize != sizeof(Elf64_Shdr)) {
        throw Error::bad_input("it is malformed");
    }
    const Elf64_Shdr& table = sections[header.e_shstrndx];
    const FilePart names = FilePart::of(file.part(table.sh_offset, table.sh_size).bytes());
    for (const Elf64_Shdr& section : sections) {
        const std::string name = names.from(section.sh_name).first(kLongestWanted);
        elf.sections.try_emplace(name.substr(0, name.find('\0')), section);
    }
}

void read_dynamic_section(const FilePart& file, ElfFile& elf) {
    constexpr std::size_t kMostNames = 1000;
    const FilePart names = elf.section(".dynstr", file);
    std::size_t count = 0;
    for (const Elf64_Dyn& entry : elf.section(".dynamic", file).records<Elf64_Dyn>()) {
        const auto name = [&] {
            require_count_within(++count, kMostNames, "names");
            return names.from(entry.d_un.d_val).text();  // NOLINT(*-union-access): ELF's own type
        };
        switch (entry.d_tag) {
            case DT_NULL:
                return;
            case DT_NEEDED:
                elf.needed.push_back(name());
                break;
            case DT_SONAME:
                elf.soname = name();
                break;
            case DT_RPATH:
                elf.rpath = name();
                break;
            case DT_RUNPATH:
                elf.runpath = name();
                break;
            default:
                break;
        }
    }
}

}  // namespace

std::optional<ElfFile> ElfFile::read(const FilePart& file) {
    const auto header = in_context("its ELF header", [&] { return file.at<Elf64_Ehdr>(0); });
    const auto is_known = [&](std::size_t field) {
        return contains(std::array{1, 2}, std::span(header.e_ident)[field]);
    };
    if (!is_known(EI_CLASS) || !is_known(EI_DATA) ||
        (header.e_ident[EI_DATA] == ELFDATA2LSB &&
         (header.e_type < ET_REL || header.e_type > ET_CORE))) {
        throw Error::bad_input("its ELF header is malformed");
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_type != ET_DYN && header.e_type != ET_EXEC)) {
        return std::nullopt;
    }
    in_context("its code and data", [&] {
        for (const Elf64_Phdr& segment :
             header_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum)) {
            if (segment.p_type == PT_LOAD && segment.p_filesz > 0) {
                static_cast<void>(file.part(segment.p_offset, segment.p_filesz));
            }
        }
    });
    ElfFile elf{.machine = header.e_machine};
    in_context("its table of sections", [&] { read_sections(header, file, elf); });
    in_context("its dynamic section", [&] { read_dynamic_section(file, elf); });
    return elf;
}

FilePart ElfFile::section(std::string_view name, const FilePart& file) const {
    const auto found = sections.find(name);
    return found == sections.end() || found->second.sh_type == SHT_NOBITS
               ? file.part(0, 0)
               : file.part(found->second.sh_offset, found->second.sh_size);
}

}  // namespace graft
