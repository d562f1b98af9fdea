#include "audit/formats/elf_symbols.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/limits.hpp"

namespace graft {
namespace {

constexpr std::uint16_t kVersionMask = 0x7fff;  // the top bit hides a version from the linker
constexpr std::size_t kMostVersions = 2000;

std::size_t hash_of_name(std::string_view name) {
    return std::hash<std::string_view>()(name);
}

/// Visits a list in which each record gives the distance to the next.
template <typename Record>
void for_each_linked(FilePart rest, Elf64_Word Record::* next, const auto& visit) {
    for (std::size_t count = 1; rest.size() > 0; ++count) {
        require_count_within(count, kMostVersions, "versions");
        const auto record = rest.at<Record>(0);
        visit(record, rest);
        rest = record.*next == 0 ? rest.part(0, 0) : rest.from(record.*next);
    }
}

}  // namespace

ElfSymbols::ElfSymbols(const ElfFile& elf, const FilePart& file) {
    const auto load = [&](std::string_view name) {
        return FilePart::of(elf.section(name, file).bytes());
    };
    const std::string texts = elf.section(".dynstr", file).bytes();
    const FilePart names(texts.size(),
                         [&](Extent part) { return texts.substr(part.offset, part.size); });
    VersionNames version_names;
    read_own_versions(load(".gnu.version_d"), names, version_names);
    read_needed_versions(load(".gnu.version_r"), names, version_names);
    const auto versions = elf.section(".gnu.version", file).records<Elf64_Versym>();
    const auto symbols = elf.section(".dynsym", file).records<Elf64_Sym>();
    std::uint64_t spent = 0;  // names may overlap, so their sum has no other bound
    for (std::size_t i = 1; i < symbols.size(); ++i) {
        const Elf64_Sym& symbol = symbols[i];
        if (symbol.st_name >= texts.size()) {
            throw Error::bad_input("a symbol has no name");
        }
        const std::string_view name(&texts[symbol.st_name]);
        const std::string& version =
            version_names[i < versions.size() ? versions[i] & kVersionMask : 0];
        require_size_within(spent += name.size() + version.size(), 256 * kMiB,
                            "its symbols' names");
        const auto binding = ELF64_ST_BIND(symbol.st_info);
        if (symbol.st_shndx != SHN_UNDEF && binding != STB_LOCAL) {
            definitions_.emplace_back(hash_of_name(name), hash_of_name(version));
        } else if (binding == STB_GLOBAL) {
            imports_.push_back({.name = std::string(name), .version = version});
        }
    }
    std::ranges::sort(definitions_);
}

void ElfSymbols::read_own_versions(const FilePart& table, const FilePart& names,
                                   VersionNames& all) {
    for_each_linked(table, &Elf64_Verdef::vd_next,
                    [&](const Elf64_Verdef& each, const FilePart& here) {
                        const std::string name =
                            names.from(here.at<Elf64_Verdaux>(each.vd_aux).vda_name).text();
                        versions_.insert(name);
                        if ((each.vd_flags & VER_FLG_BASE) == 0) {
                            all[each.vd_ndx & kVersionMask] = name;
                        }
                    });
}

void ElfSymbols::read_needed_versions(const FilePart& table, const FilePart& names,
                                      VersionNames& all) {
    std::size_t count = 0;
    for_each_linked(
        table, &Elf64_Verneed::vn_next, [&](const Elf64_Verneed& need, const FilePart& here) {
            for_each_linked(
                here.from(need.vn_aux), &Elf64_Vernaux::vna_next,
                [&](const Elf64_Vernaux& each, const FilePart& /*there*/) {
                    require_count_within(++count, kMostVersions, "versions");
                    const std::string& name = all[each.vna_other & kVersionMask] =
                        names.from(each.vna_name).text();
                    if ((each.vna_flags & VER_FLG_WEAK) == 0) {
                        needed_versions_.push_back(
                            {.library = names.from(need.vn_file).text(), .version = name});
                    }
                });
        });
}

bool ElfSymbols::defines(const Import& symbol) const {
    const auto namesakes = std::ranges::equal_range(definitions_, hash_of_name(symbol.name), {},
                                                    &std::pair<std::size_t, std::size_t>::first);
    return std::ranges::any_of(namesakes, [&](const auto& each) {
        return symbol.version.empty() || each.second == hash_of_name(symbol.version) ||
               each.second == hash_of_name("");
    });
}

}  // namespace graft
