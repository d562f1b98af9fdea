#pragma once

#include <set>

#include "audit/formats/elf_file.hpp"

namespace graft {

/// What an ELF file takes from others when it is loaded, and what it gives them.
class ElfSymbols {
public:
    /// `version` is empty if any will do.
    struct Import {
        std::string name;
        std::string version;
    };
    struct NeededVersion {
        std::string library;
        std::string version;
    };

    ElfSymbols() = default;
    ElfSymbols(const ElfFile& elf, const FilePart& file);

    /// Weak symbols and versions are left out, since the loader does without them.
    [[nodiscard]] const std::vector<Import>& imports() const { return imports_; }
    [[nodiscard]] const std::vector<NeededVersion>& needed_versions() const {
        return needed_versions_;
    }

    [[nodiscard]] bool defines(const Import& symbol) const;
    /// To the loader, a library with no versions at all has every one.
    [[nodiscard]] bool has_version(const std::string& version) const {
        return versions_.empty() || versions_.contains(version);
    }

private:
    using VersionNames = std::map<std::uint16_t, std::string>;

    void read_own_versions(const FilePart& table, const FilePart& names, VersionNames& all);
    void read_needed_versions(const FilePart& table, const FilePart& names, VersionNames& all);

    std::vector<Import> imports_;
    std::vector<NeededVersion> needed_versions_;
    std::set<std::string> versions_;
    /// The sorted hashes of each definition's name and version. The names of torch alone would take
    /// a hundred megabytes.
    std::vector<std::pair<std::size_t, std::size_t>> definitions_;
};

}  // namespace graft
